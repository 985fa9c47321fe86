#pragma once

#include <chrono>

namespace snaprelay {

using Duration = std::chrono::nanoseconds;
/// A point on a monotonic clock, real or virtual. The core is handed these and never reads one.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline constexpr Instant kNever = Instant::max();

constexpr double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace snaprelay
