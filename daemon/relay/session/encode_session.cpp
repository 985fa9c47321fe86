#include "relay/session/encode_session.hpp"

#include "relay/route/encode_route.hpp"

namespace snaprelay::relay {

EncodeSession::EncodeSession(EncodeRoute& route, Opening opening, link::ConnectionId id,
                             link::Endpoint link, Instant now)
    : CodedSession(route, std::move(opening), std::move(link), now), door_(route), id_(id) {
  door_.enter(id_, *this);
}

EncodeSession::~EncodeSession() { door_.leave(id_); }

void EncodeSession::welcome(Instant now) {
  pump(now);
  conclude(now);
}

link::Received EncodeSession::from_elsewhere(Bytes packet, Instant now) {
  if (!within_packet_rate(now) || !within_work_budget(now)) return {};
  const Instant began = net::read_clock();
  const link::Received received = deliver(packet, now);
  // Anyone can guess an id, so only what the client really sent counts against it.
  if (received.authentic) {
    charge_packet(now);
    charge_work(began);
  }
  welcome(now);
  return received;
}

void EncodeSession::handle_packet(Bytes packet, Instant now) {
  if (link::connection_id(packet) == 0) return handle_handshake(packet, now);
  deliver(packet, now);
}

void EncodeSession::handle_handshake(Bytes packet, Instant now) {
  const link::Screened screened = door_.screen(packet, path(), now);
  Bytes reply = screened.reply;
  if (screened.admit) {
    if (const auto refusal = link().accept(door_.acceptor(), packet, now)) {
      reply = door_.refuse(packet, path(), *refusal);
    }
  }
  if (reply.empty()) return;
  route().metrics().wire_bytes[Direction::to_client].add(reply.size());
  send(Direction::to_client, {reply}, now);
}

link::Received EncodeSession::deliver(Bytes packet, Instant now) {
  const link::Received received = open_packet(packet, now);
  for (const link::Frame& frame : received.frames)
    transmit(Direction::to_server, {frame.bytes, now});
  return received;
}

SavedSession EncodeSession::save(Instant now) const {
  SavedSession saved = CodedSession::save(now);
  saved.connection_id = id_;
  return saved;
}

}  // namespace snaprelay::relay
