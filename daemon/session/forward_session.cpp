#include "session/forward_session.hpp"

#include <utility>

namespace snaprelay::session {
namespace {

/// Two gaps to compare take three arrivals.
constexpr uint64_t kArrivalsForJitter = 3;
/// Each sample's weight is one over this, as in RFC 3550.
constexpr int kJitterSmoothing = 16;

}  // namespace

void ForwardSession::handle(const Datagram& datagram, Instant now) {
  send(datagram, now);
  count_frame(datagram, now);
  Totals& totals = totals_[datagram.direction];
  ++totals.frames;
  totals.bytes += datagram.bytes.size();
  if (datagram.direction == inbound()) measure_jitter(datagram.arrived_at);
}

// With no time stamps to go by, it is how much one gap between arrivals differs from the last.
void ForwardSession::measure_jitter(Instant arrived_at) {
  const Duration gap = arrived_at - std::exchange(arrived_at_, arrived_at);
  const Duration change = std::chrono::abs(gap - std::exchange(gap_, gap));
  if (totals_[inbound()].frames < kArrivalsForJitter) return;
  outcome().jitter_samples.push_back(change);
  jitter_ += (change - jitter_) / kJitterSmoothing;
}

Report ForwardSession::report(Instant now) const {
  Report report = Session::report(now);
  link::Stats& stats = report.stats;
  stats.jitter = jitter_;
  stats.frames_sent = totals_[Direction::to_client].frames;
  stats.frames_received = totals_[Direction::to_server].frames;
  stats.payload_bytes_sent = stats.wire_bytes_sent = totals_[Direction::to_client].bytes;
  stats.payload_bytes_received = stats.wire_bytes_received = totals_[Direction::to_server].bytes;
  return report;
}

}  // namespace snaprelay::session
