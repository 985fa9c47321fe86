#include "analyze/acks.hpp"

#include <algorithm>

#include "link/transport/ack_timer.hpp"

namespace snaprelay::analyze {

// This follows AckTimer::wait(), and a test holds the two together.
AckEstimate::Sent AckEstimate::on_frame(Direction direction, Instant now) {
  using link::kMaxAckWait;
  Sent sent;
  for (size_t i = 0; i < senders_.size(); ++i) {
    sent.alone[i] = senders_[i].ack_due < now;
    if (sent.alone[i]) senders_[i].ack_due = kNever;
  }
  Sender& sender = senders_[static_cast<size_t>(direction)];
  sent.riding = sender.ack_due != kNever;
  sender.ack_due = kNever;
  if (sender.last != kNever && now - sender.last >= std::chrono::milliseconds(1)) {
    sender.gap += (std::min(now - sender.last, 2 * kMaxAckWait) - sender.gap) / 8;
  }
  sender.last = now;

  Sender& receiver = senders_[static_cast<size_t>(opposite(direction))];
  const Duration next_ride = receiver.gap * 5 / 4;
  const bool flowing = receiver.last != kNever && now - receiver.last < 2 * next_ride &&
                       receiver.gap <= kMaxAckWait * 5 / 4;
  const Duration wait = std::max(flowing ? next_ride : Duration{}, sender.gap * 3 / 4);
  receiver.ack_due = std::min(receiver.ack_due, now + std::min(wait, kMaxAckWait));
  return sent;
}

}  // namespace snaprelay::analyze
