#pragma once

#include <optional>

#include "base/per_direction.hpp"
#include "base/time.hpp"

namespace snaprelay::session {

/// Tells one thread's sustained overload from a stall or a burst. After those, waits shrink as the
/// thread catches up. Under overload they do not, while more keeps coming.
class OverloadDetector {
 public:
  /// A datagram is being handled although newer ones are due. `tick_interval` is the time between
  /// its session's ticks, if that is known.
  void note_behind(Direction direction, Duration wait, Duration tick_interval, Instant now);
  /// A datagram has come that cannot be handled at once.
  void note_arrival() { arrivals_ = true; }
  /// Nothing waits any more.
  void note_caught_up();
  /// Overload lasts for as long as something must be left out.
  void note_shed(Instant now);

  bool overloaded(Instant now) const { return now < overloaded_until_; }

 private:
  Duration window_wait() const;
  bool window_is_bad() const;
  void close_window(Instant now);

  /// Waits are compared from one window of time to the next.
  Instant window_began_at_ = kNever;
  Duration window_length_{};
  PerDirection<Duration> longest_wait_{};
  std::optional<Duration> earlier_wait_;
  bool arrivals_ = false;
  /// Windows in which waits did not shrink, and the wait before the first of them.
  int bad_windows_ = 0;
  Duration wait_before_bad_{};
  Instant overloaded_until_{};
};

}  // namespace snaprelay::session
