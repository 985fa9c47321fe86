#pragma once

#include <vector>

#include "playout/settings.hpp"
#include "playout/transit.hpp"

namespace snaprelay::playout {

/// Maps the caller's time to the moment to draw, on the sender's clock. It changes speed to reach
/// the delay that the settings ask for, and never runs backwards.
class Clock {
 public:
  void observe(Duration sent_at, Instant now);
  /// Requires an earlier observe().
  Duration advance(const Settings& settings, Instant now);

  /// What advance() last gave.
  std::optional<Duration> render_time() const { return render_time_; }
  /// The usual time between snapshots; 0 before the second.
  Duration interval() const { return interval_; }
  /// How far the render time is behind a snapshot with the fastest transit.
  Duration delay() const;

 private:
  Duration target_offset(const Settings& settings) const;
  void measure_interval(Duration sent_at);

  TransitWindow arrivals_;
  /// A game reads its socket once a frame, so it sees arrivals late. What counts for the delay is
  /// the last time that it drew without the snapshot.
  TransitWindow absences_;
  /// The newest stamps, in order.
  std::vector<Duration> stamps_;
  Duration interval_{};
  std::optional<Duration> render_time_;
  Instant advanced_at_;
};

}  // namespace snaprelay::playout
