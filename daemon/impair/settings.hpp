#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/direction.hpp"
#include "base/time.hpp"

namespace snaprelay::impair {

/// What `jitter` measures: the half-width of `uniform`, the standard deviation of the others.
enum class Distribution : uint8_t { uniform, normal, pareto };

/// Gilbert-Elliott loss. Outside a burst, Conditions::loss applies.
struct Burst {
  /// The chances, per packet, that a burst begins and that it ends.
  double enter = 0;
  double leave = 1;
  /// The chance of loss inside a burst.
  double loss = 1;

  /// All of that loss comes in bursts of this mean length.
  static constexpr Burst of_mean(double loss, double length) {
    return {.enter = loss / (1 - loss) / length, .leave = 1 / length};
  }
  bool operator==(const Burst&) const = default;
};

/// The last `length` of each period of `every`. Never, if `every` is 0.
struct Spell {
  Duration every{};
  Duration length{};

  bool operator==(const Spell&) const = default;
};

/// One direction of a bad network. Chances run from 0 to 1.
struct Conditions {
  Duration delay{};
  Duration jitter{};
  Distribution distribution = Distribution::uniform;
  /// Between one packet's jitter and the next one's.
  double correlation = 0;
  /// Whether jitter may let a packet overtake an earlier one.
  bool reorder = true;

  double loss = 0;
  Burst burst;
  double duplicate = 0;
  double corrupt = 0;

  /// 0 for no limit.
  double rate_bits_per_second = 0;
  /// What may wait for the rate limit.
  size_t queue_bytes = 64 << 10;

  Spell spike;
  Duration spike_delay{};
  Spell blackout;

  bool active() const;
  /// The long-run share of packets that `loss` and `burst` drop.
  double mean_loss() const;
  bool operator==(const Conditions&) const = default;
};

struct Step {
  /// Ignored for the last step of a sequence that does not repeat, which lasts for good.
  Duration length{};
  Conditions to_client;
  Conditions to_server;

  const Conditions& towards(Direction direction) const {
    return direction == Direction::to_client ? to_client : to_server;
  }
  bool operator==(const Step&) const = default;
};

struct Settings {
  /// Every session's seed. Without it, each session should be given a random one.
  std::optional<uint64_t> seed;
  /// None for a clean network, one for steady conditions, more for a timed sequence.
  std::vector<Step> steps;
  bool repeat = false;

  bool active() const;
  bool active(Direction direction) const;
  /// What holds `elapsed` after the start.
  const Conditions& at(Direction direction, Duration elapsed) const;
  bool operator==(const Settings&) const = default;
};

/// One line for a log, such as "to_client: delay 40ms, loss 2%; to_server: clean", or "off".
std::string describe(const Settings& settings);

}  // namespace snaprelay::impair
