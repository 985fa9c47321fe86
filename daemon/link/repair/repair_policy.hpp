#pragma once

#include "base/time.hpp"
#include "link/repair/loss_estimate.hpp"

namespace snaprelay::link {

/// Decides from the path's loss how many rows to send ahead of time, and whether frames may chain.
class RepairPolicy {
 public:
  void on_packet_judged(bool lost) { loss_.add(lost); }
  /// Called for as long as the line is congested.
  void on_congestion(Instant now);

  /// The rows that a source sent now earns; most often a fraction. `ack_overdue_by` is how much
  /// longer than usual the next ACK has taken so far.
  double rows_for_source(size_t bytes, bool chained, Duration ack_overdue_by, Instant now);
  /// How many rows must be as long as a source, since some may be lost with it.
  uint8_t covers_wanted(bool chained) const;
  /// The last source was large, and no chain paid for its rows. They give way to the first sign of
  /// a queue.
  bool rows_are_costly() const { return rows_are_costly_; }
  bool bursty() const { return loss_.bursty(); }
  bool may_chain(Instant now) const;
  /// The line was congested a moment ago.
  bool congested(Instant now) const { return now < congested_until_; }
  /// No rows go ahead of time, for the line's sake.
  bool yielding(Instant now) const { return now < yield_until_; }

 private:
  void watch_for_policer(Instant now);
  double rows_for_tick(size_t sources) const;

  LossEstimate loss_;
  Instant last_source_at_{};
  size_t sources_in_tick_ = 0;
  bool rows_are_costly_ = false;
  Instant congested_until_{};
  Instant yield_until_{};
  Duration yield_for_{};
  /// Rows are off to see whether they cause the loss.
  bool on_trial_ = false;
  Instant next_trial_at_{};
};

}  // namespace snaprelay::link
