#pragma once

#include "link/acceptor.hpp"
#include "session/coded_session.hpp"

namespace snaprelay::session {

/// The accepting end of a link, in front of the game server. An `address` is any byte string that
/// identifies the client's address and port, as for link::Acceptor.
class EncodeSession final : public CodedSession {
 public:
  /// What became of a packet that has this session's id and came from another address.
  struct Stray {
    const Outcome& outcome;
    bool authentic = false;
    /// If it is authentic: the reply for that address, and whether the session is to move there.
    link::Screened move;
  };

  /// The link has accepted a hello, whose welcome is due at once, or was restored. The acceptor
  /// must outlive the session.
  EncodeSession(const Context& context, link::Acceptor& acceptor, link::Endpoint link,
                Bytes address, Instant now);

  Stray handle_stray(Bytes packet, Bytes address, Instant arrived_at, Instant now);
  void set_address(Bytes address) { address_.assign(address.begin(), address.end()); }

 private:
  void handle_packet(const Datagram& packet, Instant now) override;
  void handle_handshake(Bytes packet, Instant now);

  link::Acceptor& acceptor_;
  Buffer address_;
};

}  // namespace snaprelay::session
