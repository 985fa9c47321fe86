#pragma once

#include "base/token_bucket.hpp"
#include "relay/route/listener_socket.hpp"
#include "relay/route/player.hpp"
#include "relay/shared/link_directory.hpp"

namespace snaprelay::relay {

/// One worker's part of `plain_clients`: it sorts a port's datagrams into the link's and the plain
/// ones. It judges addresses, because a game's datagram may look like anything. An address is the
/// link's after a hello with a valid check, or an authentic packet.
class ClientSorter {
 public:
  class Receiver {
   public:
    virtual Player* player_at(const net::Path& path) const = 0;
    /// Whether one of this worker's links could open it. Nothing is counted or changed.
    virtual bool is_authentic(Bytes packet) const = 0;
    /// A hello may come from the address of a plain player, whom it then replaces.
    virtual void from_link_client(const Arrival& arrival, Instant now) = 0;
    virtual void from_plain_client(const Arrival& arrival, Instant now) = 0;
    /// Another worker's link has moved to the plain player's address.
    virtual void displace(Player& player, Instant now) = 0;

   protected:
    ~Receiver() = default;
  };

  ClientSorter(RouteContext& route, Receiver& receiver);

  void sort(const Arrival& arrival, Instant now);
  /// Takes what other workers have passed on.
  void read_inbox(Instant now);

  /// For each of this worker's link players, and around each of its moves.
  void add_link(const Player& player);
  void remove_link(const Player& player, Instant now);

 private:
  using Purpose = LinkDirectory::Handoff::Purpose;

  struct Expected {
    size_t path_hash = 0;
    Instant until{};
  };

  void from_stranger(const Arrival& arrival, Instant now);
  void from_plain_player(Player& player, const Arrival& arrival, Instant now);
  /// For a datagram that is no hello and is not authentic.
  void by_address(const Arrival& arrival, Instant now);
  void check(const Arrival& arrival, Purpose purpose, Instant now);
  void hand_to(size_t worker, Purpose purpose, const Arrival& arrival);
  /// Until then the address is the link's, though it has no session.
  void expect_link(const net::Path& path, Instant until);
  bool expects_link(const net::Path& path, Instant now) const;
  size_t home_of(const net::Path& path) const;

  RouteContext& route_;
  Receiver& receiver_;
  size_t worker_;
  size_t workers_;
  std::shared_ptr<LinkDirectory> directory_;
  TokenBucket copy_checks_;
  net::SecretHash hash_;
  /// Of a fixed size, because anyone can send hellos from forged addresses.
  std::vector<Expected> expected_;
};

}  // namespace snaprelay::relay
