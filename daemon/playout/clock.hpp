#pragma once

#include <vector>

#include "playout/delivery.hpp"
#include "playout/settings.hpp"
#include "playout/transit.hpp"

namespace snaprelay::playout {

/// Maps the caller's time to the moment to draw, on the sender's clock. It changes speed to reach
/// the delay that the settings ask for, and never takes the picture backwards.
class Clock {
 public:
  /// A snapshot that shows `moment` has come.
  void observe(Duration moment, const Delivery& delivery, Instant now);
  /// Requires an earlier observe().
  Duration advance(const Settings& settings, Instant now);
  /// Nothing has moved since this moment. A clock that has run far ahead of the snapshots, as after
  /// a pause that the sender did not count, goes back to it rather than wait for them.
  void rewind_to(Duration moment, const Settings& settings);

  /// What advance() last gave.
  std::optional<Duration> render_time() const { return render_time_; }
  /// The usual time between snapshots; 0 before the second.
  Duration interval() const { return interval_; }
  /// How far the render time is behind a snapshot with the fastest transit.
  Duration delay() const;

 private:
  Duration target_offset(const Settings& settings) const;
  void measure_interval(Duration moment);

  TransitWindow arrivals_;
  /// A game reads its socket once a frame, so it sees arrivals late. What counts for the delay is
  /// the last time that it drew without the snapshot.
  TransitWindow absences_;
  /// The newest moments, in order.
  std::vector<Duration> moments_;
  Duration interval_{};
  std::optional<Duration> render_time_;
  Instant advanced_at_;
};

}  // namespace snaprelay::playout
