#include "analyze/acks.hpp"

#include <algorithm>

namespace snaprelay::analyze {

AckEstimate::Sent AckEstimate::on_frame(Direction direction, Instant now) {
  Sent sent;
  for (size_t i = 0; i < ends_.size(); ++i) {
    sent.alone[i] = ends_[i].ack_due < now;
    if (sent.alone[i]) ends_[i].ack_due = kNever;
  }
  End& sender = ends_[static_cast<size_t>(direction)];
  sent.riding = sender.ack_due != kNever;
  sender.ack_due = kNever;
  sender.timer.on_frame_sent(now);

  End& receiver = ends_[static_cast<size_t>(opposite(direction))];
  receiver.timer.on_frame_received(now);
  receiver.ack_due = std::min(receiver.ack_due, now + receiver.timer.wait(now));
  return sent;
}

}  // namespace snaprelay::analyze
