#pragma once

#include <string>

#include "session/history/cause.hpp"
#include "session/history/second.hpp"

namespace snaprelay::history {

/// What some seconds add up to.
struct Summary {
  void add(const Second& second);
  /// 0 without samples.
  double rtt_ms() const { return rtt_samples > 0 ? rtt_sum_ms / rtt_samples : 0; }
  double jitter_ms() const { return jitter_samples > 0 ? jitter_sum_ms / jitter_samples : 0; }
  double loss_percent(Direction direction) const {
    return packets[direction] > 0 ? 100.0 * lost[direction] / packets[direction] : 0;
  }

  double rtt_sum_ms = 0;
  double jitter_sum_ms = 0;
  uint32_t rtt_samples = 0;
  uint32_t jitter_samples = 0;
  PerDirection<uint32_t> packets{};
  PerDirection<uint32_t> lost{};
  uint32_t shed = 0;
  /// Those of them that a slow line had no room for.
  uint32_t shed_for_line = 0;
  uint32_t seconds = 0;
  PerDirection<Span> longest_gap{};
  Span longest_wait;
};

/// A bad stretch with one cause.
struct Episode {
  Instant start;
  Cause cause{};
  /// It had not ended when it was asked about.
  bool ongoing = false;
  /// For `high_latency` and `jitter`: the session's figure before it.
  Span usual;
  Summary summary;

  Instant end() const { return start + std::chrono::seconds(summary.seconds); }
};

/// A clause for an operator, such as "the player's uplink lost 29% of its packets".
std::string describe(const Episode& episode);

}  // namespace snaprelay::history
