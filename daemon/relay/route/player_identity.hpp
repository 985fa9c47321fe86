#pragma once

#include "link/endpoint.hpp"
#include "relay/route/upstream_socket.hpp"

namespace snaprelay::relay {

/// Acts on what a session's latest handshake has shown: its key and, with a token, its player and
/// its server. It closes no session itself, but leaves that to the worker's next turn.
class PlayerIdentity {
 public:
  /// All four must outlive it.
  PlayerIdentity(RouteContext& route, Admission::Slot& slot, UpstreamSocket& upstream,
                 const net::Address& client)
      : route_(route), slot_(slot), upstream_(upstream), client_(client) {}

  bool is_behind(const link::Endpoint& link) const { return link.generation() != generation_; }
  /// Whether follow() would make it another player's session.
  bool changes_player(const link::Endpoint& link) const;
  /// Call it only once an authentic packet has proved the handshake, which may have been a replay.
  void follow(const link::Endpoint& link, Instant opened_at, Instant now);

  /// Empty without a token.
  const std::string& player() const { return player_; }
  uint32_t key_id() const { return key_id_; }

 private:
  bool connect_to(const net::Address& server, Instant now);
  void give_up(metrics::CloseReason reason);

  RouteContext& route_;
  Admission::Slot& slot_;
  UpstreamSocket& upstream_;
  const net::Address& client_;
  std::string player_;
  uint32_t generation_ = 0;
  uint32_t key_id_ = 0;
};

}  // namespace snaprelay::relay
