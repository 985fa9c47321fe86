#include "session/coded_session.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::session {

void CodedSession::handle(const Datagram& datagram, Instant now) {
  if (datagram.direction == inbound()) {
    handle_packet(datagram, now);
    send_packets(now);
  } else {
    count_frame(datagram, now);
    link_.send_frame(datagram.bytes, now, datagram.arrived_at);
    send_packets(now, datagram.arrived_at);
  }
}

link::Received CodedSession::open_packet(const Datagram& packet, Instant now) {
  outcome().wire_bytes[inbound()] += packet.bytes.size();
  ++outcome().packets[inbound()];
  const link::Received received = link_.handle_packet(packet.bytes, now, packet.arrived_at);
  if (received.authentic) outcome().authentic = true;
  for (const link::Frame& frame : received.frames) {
    const Datagram datagram{inbound(), frame.bytes, packet.arrived_at};
    count_frame(datagram, now);
    deliver(frame, datagram, now);
  }
  return received;
}

void CodedSession::deliver(const link::Frame& /*frame*/, Datagram datagram, Instant /*now*/) {
  datagram.bytes = workspace().keep_copy(datagram.bytes);
  transmit(datagram);
}

void CodedSession::send_packets(Instant now, Instant arrived_at) {
  while (const std::optional<Bytes> packet = link_.poll_packet(now)) {
    Datagram datagram = outbound_packet(*packet);
    // A frame's processing time is measured once, at its first packet.
    datagram.arrived_at = std::exchange(arrived_at, kNever);
    datagram.probe = link_.polled_probe();
    datagram.segmentable = !datagram.probe;
    send(datagram, now);
  }
  const link::Stats& stats = link_.stats();
  outcome().path_mtu_changed |= std::exchange(path_mtu_, stats.path_mtu) != stats.path_mtu;
  const bool line_full = stats.send_limit_bytes_per_second != 0;
  outcome().line_filled |= !std::exchange(line_full_, line_full) && line_full;
}

Datagram CodedSession::outbound_packet(Bytes packet) {
  const Direction outbound = opposite(inbound());
  outcome().wire_bytes[outbound] += packet.size();
  ++outcome().packets[outbound];
  return {outbound, workspace().keep_copy(packet)};
}

// The link's deadlines need no precision, and on a grid many share one wake-up.
Instant CodedSession::own_deadline() const {
  const Instant deadline = link_.next_deadline();
  if (deadline == kNever) return kNever;
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline, Instant{}));
}

// Past impairment, whose queue ends with the session.
void CodedSession::say_goodbye(Instant now) {
  link_.close();
  while (const std::optional<Bytes> packet = link_.poll_packet(now)) {
    transmit(outbound_packet(*packet));
  }
}

void CodedSession::reconfigure(const Settings& before) {
  link_.update(settings().link);
  Session::reconfigure(before);
}

State CodedSession::export_state(Instant now) const {
  State state = Session::export_state(now);
  state.link = link_.save();
  return state;
}

Report CodedSession::report(Instant now) const {
  Report report = Session::report(now);
  const uint64_t own_drops = report.stats.drops;
  report.link_status = link_.status();
  report.encrypted = link_.encrypted();
  report.stats = link_.stats();
  report.stats.drops += own_drops;
  report.memory_bytes += link_.memory_bytes();
  return report;
}

}  // namespace snaprelay::session
