// Clients send 200-byte datagrams and the server returns them. Each leg is timed from just before
// its send to the kernel's receive stamp, so the generator's own queues are left out.
#include <algorithm>
#include <array>
#include <cstring>

#include "load.hpp"

namespace snaprelay::bench {
namespace {

struct Probe {
  Duration sent_at{};
  Duration up{};
  uint32_t client = 0;
  uint32_t measured = 0;
  std::array<uint8_t, 176> padding{};

  static Probe from(Bytes bytes) {
    if (bytes.size() != sizeof(Probe)) throw std::runtime_error("a datagram changed its size");
    Probe probe;
    std::memcpy(&probe, bytes.data(), sizeof probe);
    return probe;
  }
  Bytes bytes() const { return {reinterpret_cast<const uint8_t*>(this), sizeof *this}; }
};
static_assert(sizeof(Probe) == 200);

void add_percentiles(Report& report, const std::string& name, std::vector<Duration>& samples) {
  if (samples.empty()) throw std::runtime_error("no datagram came back");
  std::sort(samples.begin(), samples.end());
  for (const size_t percent : {0, 50, 99}) {
    report[name + "_p" + std::to_string(percent) + "_us"] =
        1e6 * to_seconds(samples[samples.size() * percent / 100]);
  }
}

class EchoLoad : public Load {
 public:
  using Load::Load;

 private:
  void on_tick(uint32_t client) override {
    const Probe probe{.sent_at = wall_clock(), .client = client, .measured = measuring()};
    send_up(client, probe.bytes());
    sent_ += probe.measured;
  }

  void on_server(const Arrival& arrival) override {
    Probe probe = Probe::from(arrival.bytes);
    probe.up = arrival.at - probe.sent_at;
    probe.sent_at = wall_clock();
    send_down(probe.client, probe.bytes());
    carried_ += measuring() ? 1 : 0;
  }

  void on_client(uint32_t client, const Arrival& arrival) override {
    const Probe probe = Probe::from(arrival.bytes);
    if (probe.client != client) throw std::runtime_error("a reply reached the wrong client");
    carried_ += measuring() ? 1 : 0;
    if (probe.measured == 0) return;
    ups_.push_back(probe.up);
    round_trips_.push_back(probe.up + arrival.at - probe.sent_at);
  }

  void fill(Report& report) override {
    report["sent"] = static_cast<double>(sent_);
    report["delivered"] = static_cast<double>(round_trips_.size());
    report["carried"] = static_cast<double>(carried_);
    add_percentiles(report, "up", ups_);
    add_percentiles(report, "round_trip", round_trips_);
  }

  uint64_t sent_ = 0;
  /// Datagrams that came out of the relay, either way, while its CPU time was counted.
  uint64_t carried_ = 0;
  std::vector<Duration> ups_;
  std::vector<Duration> round_trips_;
};

}  // namespace

Report run_echo_load(const Options& options) { return EchoLoad(options).run(); }

}  // namespace snaprelay::bench
