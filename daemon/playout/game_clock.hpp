#pragma once

#include <cmath>
#include <optional>

#include "base/time.hpp"

namespace snaprelay::playout {

/// The field in which a game counts its own time.
struct GameClock {
  /// A server may catch up on this much lost time at once. A greater leap is another map's clock.
  static constexpr Duration kLongestLeap = std::chrono::seconds(2);

  double ticks_per_second = 1;
  /// Where the count wraps; 0 if it does not.
  double modulus = 0;
  /// The first count that the field cannot hold.
  double end = INFINITY;

  /// The game time between two snapshots that were sent `apart`, in that order. Nothing unless the
  /// clock ran on: it stood still, or was set anew.
  std::optional<Duration> elapsed(double from, double to, Duration apart) const {
    const double ticks = modulus > 0 ? std::remainder(to - from, modulus) : to - from;
    const double seconds = ticks / ticks_per_second;
    if (!(seconds > 0 && seconds <= 2 * to_seconds(apart) + to_seconds(kLongestLeap))) return {};
    return std::max(from_seconds(seconds), Duration(1));
  }

  /// The count, `seconds` of game time later.
  double after(double tick, double seconds) const {
    const double later = tick + seconds * ticks_per_second;
    return later >= end ? later - modulus : later;
  }
};

}  // namespace snaprelay::playout
