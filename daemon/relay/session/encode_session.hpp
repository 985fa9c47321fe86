#pragma once

#include "relay/session/coded_session.hpp"

namespace snaprelay::relay {

class EncodeRoute;

/// The accepting end of a link, in front of the game server.
class EncodeSession final : public CodedSession {
 public:
  EncodeSession(EncodeRoute& route, Opening opening, link::ConnectionId id, link::Endpoint link,
                Instant now);
  ~EncodeSession() override;

  /// Sends the answer to the handshake that the link accepted before the session existed.
  void welcome(Instant now);
  /// For a packet with this session's id from an address other than its own.
  link::Received from_elsewhere(Bytes packet, Instant now);

  SavedSession save(Instant now) const override;

 private:
  void handle_packet(Bytes packet, Instant now) override;
  void handle_handshake(Bytes packet, Instant now);
  link::Received deliver(Bytes packet, Instant now);

  EncodeRoute& door_;
  link::ConnectionId id_;
};

}  // namespace snaprelay::relay
