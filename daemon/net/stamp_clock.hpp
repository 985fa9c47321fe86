#pragma once

#include "base/time.hpp"

namespace snaprelay::net {

/// Puts the kernel's receive stamps, which are on the wall clock, on the monotonic clock. The wall
/// clock may be set while a datagram waits, and that must not show as a wait.
class StampClock {
 public:
  /// Reads both clocks. Call it after receiving.
  void synchronise();
  /// The same with given readings, taken at one moment.
  void synchronise(Duration wall, Instant now);

  Instant now() const { return now_; }
  /// Never after the latest reading.
  Instant to_instant(Duration stamp) const;

 private:
  bool agrees(Duration wall, Instant now) const;

  Instant now_{};
  /// The wall clock less the monotonic one, now and before its last step.
  Duration offset_{};
  Duration former_offset_{};
  Instant former_until_{};
};

}  // namespace snaprelay::net
