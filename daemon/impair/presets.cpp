#include "impair/presets.hpp"

#include <array>

namespace snaprelay::impair {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::seconds;

Preset preset(std::string_view name, const Conditions& each_way, double down_mbit = 0,
              double up_mbit = 0) {
  Step step{.to_client = each_way, .to_server = each_way};
  step.to_client.rate_bits_per_second = down_mbit * 1e6;
  step.to_server.rate_bits_per_second = up_mbit * 1e6;
  return {name, step};
}

/// Real paths seldom reorder: a late packet holds up those behind it.
Conditions path(Duration delay, Duration jitter, Distribution distribution, double loss) {
  return {.delay = delay,
          .jitter = jitter,
          .distribution = distribution,
          .correlation = 0.25,
          .reorder = false,
          .loss = loss};
}

Conditions congested_wifi() {
  Conditions wifi = path(milliseconds(15), milliseconds(15), Distribution::pareto, 0.01);
  wifi.burst = {.enter = 0.005, .leave = 0.25};
  wifi.spike = {.every = seconds(10), .length = milliseconds(300)};
  wifi.spike_delay = milliseconds(150);
  return wifi;
}

}  // namespace

std::span<const Preset> presets() {
  constexpr auto normal = Distribution::normal;
  constexpr auto pareto = Distribution::pareto;
  static const std::array all = {
      preset("lan", path(microseconds(500), microseconds(100), normal, 0)),
      preset("broadband", path(milliseconds(10), milliseconds(1), normal, 0.001), 50, 10),
      preset("wifi", path(milliseconds(5), milliseconds(4), pareto, 0.005)),
      preset("bad-wifi", congested_wifi()),
      preset("5g", path(milliseconds(12), milliseconds(3), pareto, 0.002), 100, 20),
      preset("4g", path(milliseconds(30), milliseconds(8), pareto, 0.005), 20, 5),
      preset("3g", path(milliseconds(75), milliseconds(20), pareto, 0.015), 2, 0.5),
      preset("intercontinental", path(milliseconds(75), milliseconds(2), normal, 0.003)),
      preset("leo", path(milliseconds(22), milliseconds(6), normal, 0.01), 100, 10),
      preset("satellite", path(milliseconds(300), milliseconds(15), normal, 0.01), 20, 2),
  };
  return all;
}

}  // namespace snaprelay::impair
