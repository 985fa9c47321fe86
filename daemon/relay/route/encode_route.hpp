#pragma once

#include <unordered_map>

#include "base/random.hpp"
#include "link/acceptor.hpp"
#include "relay/route/client_sorter.hpp"
#include "relay/route/handshake_impairment.hpp"
#include "relay/route/route.hpp"
#include "relay/route/token_gate.hpp"

namespace snaprelay::relay {

/// A route that listens for the coded link. Only a handshake from an address that has proved itself
/// opens a session, and a session is known by its connection id as well as by its address.
class EncodeRoute final : public Route, private ClientSorter::Receiver {
 public:
  EncodeRoute(WorkerContext& worker, Plan plan);

  void apply(Plan plan, Instant now) override;
  void read_inbox(Instant now) override;

 private:
  void dispatch(const Arrival& arrival, Instant now) override;
  std::unique_ptr<session::Session> revive(const SavedSession& saved, Instant now) override;
  void on_added(Player& player) override;
  void on_removed(Player& player) override;

  Player* player_at(const net::Path& path) const override { return find(path); }
  bool is_authentic(Bytes packet) const override;
  void from_link_client(const Arrival& arrival, Instant now) override;
  void from_plain_client(const Arrival& arrival, Instant now) override;
  void displace(Player& player, Instant now) override;
  void set_plain_clients(Instant now);

  void set_up_acceptor();
  void from_stranger(const Arrival& arrival, Instant now);
  void from_new_address(Player& player, const Arrival& arrival, Instant now);
  void open(const Arrival& arrival, Instant now);
  std::optional<link::ConnectionId> free_id();
  void reply(Bytes packet, const net::Path& path);

  TokenGate token_gate_{context()};
  link::Acceptor acceptor_;
  Random random_;
  HandshakeImpairment strangers_{
      context(), [this](const Arrival& arrival, Instant now) { from_stranger(arrival, now); }};
  /// The players whose session is an EncodeSession.
  std::unordered_map<link::ConnectionId, Player*> by_id_;
  /// Only under `plain_clients`.
  std::unique_ptr<ClientSorter> sorter_;
};

}  // namespace snaprelay::relay
