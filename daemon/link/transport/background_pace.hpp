#pragma once

#include <utility>

#include "link/transport/delivery.hpp"

namespace snaprelay::link {

/// Paces bytes that may wait, such as a profile, so that frames do not queue behind them. The pace
/// rises while the delay stays where it was, and halves when it grows (as LEDBAT, RFC 6817, does).
class BackgroundPace {
 public:
  Instant next_at() const { return next_at_; }

  /// `line_rate` is the sending limit in bytes per second, or 0.
  void on_sent(size_t bytes, double line_rate, Instant now) {
    if (now - last_sent_at_ > kTransferGap) *this = {};
    if (line_rate > 0) rate_ = line_rate * kShareOfFullLine;
    last_sent_at_ = now;
    next_at_ = now + line_time(bytes, rate_);
  }

  void on_delivery(const Delivery& delivery, Instant now) {
    if (now - last_sent_at_ > kTransferGap) return;
    usual_delay_ = std::min(usual_delay_, delivery.delay);
    const bool queued = delivery.delay - usual_delay_ > kAllowance;
    const bool keeps_queueing = std::exchange(was_queued_, queued) && queued;
    // A change of pace shows only in the packets that were sent after it.
    if (delivery.sent_at < changed_at_ || (queued && !keeps_queueing)) return;
    // A rate that is too high by this share adds no more than the allowance until it is noticed.
    const Duration round = std::max(now - delivery.sent_at, kShortestRound);
    rate_ *= queued ? 0.5 : 1 + to_seconds(kAllowance) / to_seconds(round);
    rate_ = std::clamp(rate_, kLeastRate, kMostRate);
    changed_at_ = delivery.sent_at + round;
  }

 private:
  /// Bytes per second: 32 kbit/s at first, and between 16 kbit/s and 2 Mbit/s.
  static constexpr double kFirstRate = 4000;
  static constexpr double kLeastRate = 2000;
  static constexpr double kMostRate = 250'000;
  /// On a full line a profile still gets through, since it may be what makes the frames fit.
  static constexpr double kShareOfFullLine = 0.1;
  /// With the overshoot of a round, frames stay within about a tick at 60 Hz.
  static constexpr Duration kAllowance = std::chrono::milliseconds(7);
  /// ACKs come no faster than this, however short the path.
  static constexpr Duration kShortestRound = std::chrono::milliseconds(60);
  /// After such a pause, the next packet begins a new transfer.
  static constexpr Duration kTransferGap = std::chrono::seconds(3);

  double rate_ = kFirstRate;
  Instant next_at_{};
  Instant last_sent_at_{};
  Duration usual_delay_ = Duration::max();
  Instant changed_at_{};
  bool was_queued_ = false;
};

}  // namespace snaprelay::link
