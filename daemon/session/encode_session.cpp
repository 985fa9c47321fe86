#include "session/encode_session.hpp"

namespace snaprelay::session {

EncodeSession::EncodeSession(const Context& context, link::Acceptor& acceptor, link::Endpoint link,
                             Bytes address, Instant now)
    : CodedSession(context, Direction::to_server, std::move(link), now), acceptor_(acceptor) {
  set_address(address);
}

EncodeSession::Stray EncodeSession::handle_stray(Bytes packet, Bytes address, Instant arrived_at,
                                                 Instant now) {
  workspace().reset_outcome();
  if (!within_packet_rate(now)) return {outcome()};
  const link::Received received = open_packet({inbound(), packet, arrived_at}, now);
  send_packets(now);
  if (!received.authentic) return {outcome()};
  // Anyone can guess an id, so only what the client really sent counts against it.
  charge_packet(now);
  return {outcome(), true, acceptor_.screen_move(packet, received, address, now)};
}

void EncodeSession::handle_packet(const Datagram& packet, Instant now) {
  if (link::connection_id(packet.bytes) == 0) return handle_handshake(packet.bytes, now);
  open_packet(packet, now);
}

void EncodeSession::handle_handshake(Bytes packet, Instant now) {
  const link::Screened screened = acceptor_.screen(packet, address_, now);
  if (screened.drop) {
    observer().on_drop(*screened.drop);
  } else {
    outcome().wire_bytes[inbound()] += packet.size();
  }
  Bytes reply = screened.reply;
  if (screened.admit) {
    if (const std::optional<link::Refusal> refusal = endpoint().accept(acceptor_, packet, now)) {
      observer().on_drop(link::DropReason::bad_handshake);
      outcome().refusal = refusal;
      reply = acceptor_.refuse(packet, *refusal);
    }
  }
  if (!reply.empty()) send(outbound_packet(reply), now);
}

}  // namespace snaprelay::session
