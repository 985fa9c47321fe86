#pragma once

#include <algorithm>
#include <optional>

#include "base/time.hpp"
#include "link/transport/ids.hpp"

namespace snaprelay::link {

/// What so many bytes take on a line of that rate, in bytes per second.
inline Duration line_time(uint64_t bytes, double rate) {
  return from_seconds(static_cast<double>(bytes) / rate);
}

/// What an ACK shows of the newest packet that it reports.
struct Delivery {
  PacketNumber number;
  Instant sent_at;
  /// On the peer's clock.
  Duration arrived_at{};
  Duration round_trip{};
  /// How much longer it took than the quickest packets do.
  Duration delay{};
  /// Its own, and those that it was expected to wait for because it was not paced.
  size_t bytes = 0;
  /// The totals so far. All three have network headers.
  uint64_t sent_bytes = 0;
  uint64_t arrived_bytes = 0;
};

/// Tells how long a packet queued on its way out.
///
/// The round trip also grows when ACKs queue on their way back. The one-way time does not, but it
/// rests on the peer's clock and stamps. Each can only overstate the delay, so the smaller holds.
class QueueDelay {
 public:
  Duration add(Duration round_trip, Duration one_way, Instant now) {
    if (!least_) least_ = {round_trip, one_way, now};
    least_->one_way += (now - least_->at) / kDriftRatio;
    least_ = {std::min(least_->round_trip, round_trip), std::min(least_->one_way, one_way), now};
    return std::min(round_trip - least_->round_trip, one_way - least_->one_way);
  }

  /// So much of the delay has proved to be the path's own.
  void rebase(Duration delay) {
    if (!least_) return;
    least_->round_trip += delay;
    least_->one_way += delay;
  }

 private:
  /// Two clocks drift apart by less than 200 parts in a million.
  static constexpr int kDriftRatio = 5000;

  struct Least {
    Duration round_trip;
    Duration one_way;
    Instant at;
  };
  std::optional<Least> least_;
};

}  // namespace snaprelay::link
