#include "relay/session/forward_session.hpp"

#include "relay/route/route.hpp"

namespace snaprelay::relay {

void ForwardSession::handle(Direction direction, Bytes datagram, Instant now) {
  send(direction, {datagram, now}, now);
  carry(direction, datagram, now);
  ++totals_[direction].frames;
  totals_[direction].bytes += datagram.size();
  if (direction == inbound()) measure_jitter(now);
}

// With no time stamps to go by, it is how much one gap between arrivals differs from the last.
void ForwardSession::measure_jitter(Instant now) {
  const Duration gap = now - std::exchange(arrived_at_, now);
  const Duration change = std::chrono::abs(gap - std::exchange(gap_, gap));
  if (totals_[inbound()].frames < 3) return;
  route().metrics().jitter.observe(change);
  // Smoothed as in RFC 3550.
  jitter_ += (change - jitter_) / 16;
}

SessionInfo ForwardSession::info(Instant now) const {
  SessionInfo info = Session::info(now);
  info.status = "forwarding";
  link::Stats& stats = info.stats;
  stats.jitter = jitter_;
  stats.frames_sent = totals_[Direction::to_client].frames;
  stats.frames_received = totals_[Direction::to_server].frames;
  stats.payload_bytes_sent = stats.wire_bytes_sent = totals_[Direction::to_client].bytes;
  stats.payload_bytes_received = stats.wire_bytes_received = totals_[Direction::to_server].bytes;
  return info;
}

}  // namespace snaprelay::relay
