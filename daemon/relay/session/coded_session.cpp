#include "relay/session/coded_session.hpp"

#include "relay/route/route.hpp"

namespace snaprelay::relay {
namespace {

std::string_view status_name(link::Status status) {
  switch (status) {
    case link::Status::connecting:
      return "connecting";
    case link::Status::connected:
      return "connected";
    case link::Status::silent:
      return "silent";
    case link::Status::closed:
      break;
  }
  return "closed";
}

}  // namespace

void CodedSession::handle(Direction direction, Bytes datagram, Instant now) {
  // The other way has a socket of its own, which is read in fair shares.
  if (direction == Direction::to_client) return code(direction, datagram, now);
  if (!within_work_budget(now)) return;
  const Instant began = net::read_clock();
  code(direction, datagram, now);
  charge_work(began);
}

bool CodedSession::within_work_budget(Instant now) {
  if (work_.allows(now) || route().session_count() == 1) return true;
  drop(metrics::DropReason::work_limit);
  return false;
}

void CodedSession::charge_work(Instant began) { work_.charge(net::read_clock() - began, began); }

void CodedSession::code(Direction direction, Bytes datagram, Instant now) {
  if (direction == inbound()) {
    handle_packet(datagram, now);
    pump(now);
  } else {
    carry(direction, datagram, now);
    link_.send_frame(datagram, now);
    pump(now, now);
  }
}

link::Received CodedSession::open_packet(Bytes packet, Instant now) {
  route().metrics().wire_bytes[inbound()].add(packet.size());
  link::Received received = link_.handle_packet(packet, now);
  for (const link::Frame& frame : received.frames) carry(inbound(), frame.bytes, now);
  return received;
}

void CodedSession::pump(Instant now, Instant received_at) {
  const Direction outbound = opposite(inbound());
  while (const std::optional<Bytes> packet = link_.poll_packet(now)) {
    route().metrics().wire_bytes[outbound].add(packet->size());
    send(outbound, {*packet, std::exchange(received_at, kNever), true}, now);
  }
}

// The link's deadlines need no precision, and on a grid many share one wake-up.
Instant CodedSession::next_deadline() const {
  const Instant deadline = link_.next_deadline();
  if (deadline == kNever) return kNever;
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline, Instant{}));
}

void CodedSession::reconfigure(const config::Route& before, Instant now) {
  link_.update(route().settings().link);
  Session::reconfigure(before, now);
}

void CodedSession::finish(metrics::CloseReason reason, Instant now) {
  // An encode route that shuts down is likely to be back, and then its links heal by themselves.
  const bool may_return =
      reason == metrics::CloseReason::shutdown && route().settings().mode == config::Mode::encode;
  // After a failed start, the next process goes on from the same counters, which are nonces.
  if (route().worker().started && !may_return && !peer_has_left()) {
    const Direction outbound = opposite(inbound());
    link_.close();
    // Past impairment, whose queue ends with the session.
    while (const std::optional<Bytes> packet = link_.poll_packet(now)) {
      route().metrics().wire_bytes[outbound].add(packet->size());
      transmit(outbound, {*packet});
    }
  }
  Session::finish(reason, now);
}

SavedSession CodedSession::save(Instant now) const {
  SavedSession saved = Session::save(now);
  saved.link = link_.save();
  return saved;
}

SessionInfo CodedSession::info(Instant now) const {
  SessionInfo info = Session::info(now);
  const uint64_t relay_drops = info.stats.drops;
  info.status = status_name(link_.status());
  info.encrypted = link_.encrypted();
  info.stats = link_.stats();
  info.stats.drops += relay_drops;
  info.memory_bytes += link_.memory_bytes();
  return info;
}

}  // namespace snaprelay::relay
