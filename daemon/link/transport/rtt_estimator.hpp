#pragma once

#include <algorithm>
#include <optional>

#include "link/transport/ack_timer.hpp"

namespace snaprelay::link {

/// The smoothed round trip and its deviation, with TCP's weights (RFC 6298).
class RttEstimator {
 public:
  void add(Duration sample) {
    const Duration error = sample - smoothed_.value_or(sample);
    deviation_ += smoothed_ ? (std::chrono::abs(error) - deviation_) / 4 : sample / 2;
    smoothed_ = smoothed_.value_or(sample) + error / 8;
  }

  /// 0 before the first sample.
  Duration smoothed() const { return smoothed_.value_or(Duration{}); }

  /// How long an ACK may take before something counts as overdue.
  Duration timeout() const {
    if (!smoothed_) return kFirstTimeout;
    const Duration margin = std::max(4 * deviation_, kTimerSlack);
    return std::min(*smoothed_ + margin + kMaxAckWait, kLongestTimeout);
  }

 private:
  /// Longer than the round trip of any path that a game is played on.
  static constexpr Duration kFirstTimeout = std::chrono::milliseconds(500);
  /// How late the peer's timer may fire on a steady path.
  static constexpr Duration kTimerSlack = std::chrono::milliseconds(10);
  /// A peer can claim any round trip by holding its ACKs back.
  static constexpr Duration kLongestTimeout = std::chrono::seconds(5);

  std::optional<Duration> smoothed_;
  Duration deviation_{};
};

}  // namespace snaprelay::link
