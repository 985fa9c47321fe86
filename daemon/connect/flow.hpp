#pragma once

#include <optional>

#include "client/udp_socket.hpp"
#include "connect/poller.hpp"
#include "session/decode_session.hpp"

namespace snaprelay::connect {

/// What the flows of one tunnel share. It must outlive them.
struct FlowContext {
  session::Context session;
  Poller& poller;
  /// Where the game sends to.
  const client::UdpSocket& local;
};

/// One socket of the game's, with the session and the outward socket that serve it. The server
/// tells a game's sockets apart just as it would without the tunnel.
class Flow {
 public:
  Flow(const FlowContext& context, const Address& server, Instant now);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  ~Flow();

  /// The first datagram decides whose flow it is.
  void send(const client::UdpSocket::Datagram& from_game, Instant now);
  /// Handles what the server has sent, read through `room`, and then what is due.
  void advance(std::span<uint8_t> room);
  void move_to(const Address& server);
  void close(Instant now);

  /// Nothing until the game has sent.
  const std::optional<Address>& game() const { return game_; }
  const session::DecodeSession& session() const { return session_; }
  Instant last_used_at() const { return last_used_at_; }
  bool ended() const { return ended_; }
  /// As snaprelay_tunnel_status() gives it.
  int status(Instant now) const;

 private:
  void open_socket(const Address& server);
  void apply(const session::Outcome& outcome);

  const FlowContext& context_;
  session::DecodeSession session_;
  Address server_;
  std::unique_ptr<client::UdpSocket> socket_;
  std::optional<Address> game_;
  Instant opened_at_;
  Instant last_used_at_;
  bool ended_ = false;
};

}  // namespace snaprelay::connect
