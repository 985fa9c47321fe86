#pragma once

#include <cstdint>

#include "base/time.hpp"

namespace snaprelay::history {

/// The rhythm in which one side of a game sends. A pause means something only from a sender that is
/// known to tick steadily: one that sends on change pauses all the time.
class Cadence {
 public:
  /// Datagrams closer together than this belong to one tick.
  static constexpr Duration kBurst = std::chrono::milliseconds(2);

  /// Returns the gap that this datagram ends, or 0 for the first and within a tick.
  Duration note(Instant at) {
    const Duration gap = last_ == kNever ? Duration{} : at - last_;
    if (gap >= Duration{}) last_ = at;
    if (gap < kBurst) return {};
    ++ticks_;
    last_gap_ = gap;
    if (gap > longest_) longest_ = gap;
    return gap;
  }
  /// Learns from a gap of at least pause(), once it has ended.
  void note_pause(Duration gap, Instant end);
  /// Returns the second's longest gap, the open one included.
  Duration close_second(Instant now);

  /// The shortest gap that breaks the rhythm.
  Duration pause() const { return pause_; }
  bool steady() const { return steady_; }
  /// The latest pauses were alike and evenly spaced, as those of a garbage collector or an
  /// autosave are. That shows a tick even in a server that never ran steadily for long.
  bool pauses_periodically() const { return like_pauses_ >= kLikePausesNeeded + broken_patterns_; }
  /// In the seconds without a pause.
  double ticks_per_second() const { return ticks_per_second_; }
  /// So far in this second.
  uint32_t ticks() const { return ticks_; }

  Instant last() const { return last_; }
  Duration last_gap() const { return last_gap_; }
  Duration open_gap(Instant now) const { return last_ < now ? now - last_ : Duration{}; }

 private:
  /// Below the 200 ms that players notice, and above what a busy host's scheduler adds.
  static constexpr Duration kShortestPause = std::chrono::milliseconds(150);
  /// A sender that has ticked from its first datagram is believed soon.
  static constexpr uint8_t kFirstSecondsNeeded = 3;
  /// Two random pauses are often alike; three, at like distances, seldom. Among many it happens, so
  /// each broken pattern asks for one more.
  static constexpr uint8_t kLikePausesNeeded = 3;

  void credit(int seconds);

  Instant last_ = kNever;
  Duration last_gap_{};
  Duration longest_{};
  Duration pause_ = kShortestPause;
  uint32_t ticks_ = 0;
  float ticks_per_second_ = 0;
  float usual_longest_seconds_ = 0;
  bool steady_ = false;
  uint8_t steady_seconds_ = 0;
  uint8_t seconds_needed_ = kFirstSecondsNeeded;
  uint8_t like_pauses_ = 0;
  uint8_t broken_patterns_ = 0;
  Instant pause_end_{};
  Duration pause_length_{};
  Duration pause_period_{};
};

}  // namespace snaprelay::history
