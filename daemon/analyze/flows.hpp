#pragma once

#include <map>

#include "analyze/link_signs.hpp"
#include "analyze/packets.hpp"

namespace snaprelay::analyze {

/// One client's exchange with the server.
struct Player {
  Peer server;
  Peer client;
  /// In both directions.
  uint64_t frames = 0;
};

struct PortUse {
  uint16_t port = 0;
  uint64_t datagrams = 0;
};

struct Game {
  /// The busiest first; empty if nothing matched.
  std::vector<Player> players;
  /// Exchanges with the server's port that are too short to be play, such as browser queries.
  size_t queries = 0;
  /// The other ports that look like a server's, the likeliest game first.
  std::vector<PortUse> other_ports;
  /// By direction: some player's flow has a datagram that way.
  std::array<bool, 2> heard{};
  /// The busiest player's flow has about as many signs that the other end is the server.
  bool server_in_doubt = false;
  /// None of these is a game that a relay could carry.
  uint64_t multicast_datagrams = 0;
  uint64_t broadcast_datagrams = 0;
  size_t link_flows = 0;
};

/// Tallies who sends to whom, to find the game in a capture and which side serves it.
class FlowCensus {
 public:
  /// Beyond this many, the quieter half is forgotten.
  static constexpr size_t kMaxFlows = 100'000;

  void add(const Datagram& datagram);
  /// `port` is the server's, if the user gave it.
  Game find_game(std::optional<uint16_t> port) const;

 private:
  /// The lesser peer first.
  using Ends = std::array<Peer, 2>;
  struct Flow {
    /// Sent by each end.
    std::array<uint64_t, 2> datagrams{};
    std::array<uint64_t, 2> bytes{};
    size_t opener = 0;
    Duration opened_after{};
    std::array<LinkSigns, 2> link_signs;

    uint64_t total() const { return datagrams[0] + datagrams[1]; }
  };
  /// By peer: the lasting flows in which it sends more than it gets.
  using ClientCounts = std::map<Peer, size_t>;

  /// The points for the second end being the server, less those for the first.
  static int lean(const Ends& ends, const Flow& flow, const ClientCounts& clients);
  static bool is_subnet_broadcast(const Ends& ends, const Flow& flow);
  ClientCounts count_clients() const;
  void forget_quieter_half();

  std::map<Ends, Flow> flows_;
  std::optional<Instant> start_;
  uint64_t multicast_datagrams_ = 0;
  uint64_t broadcast_datagrams_ = 0;
};

}  // namespace snaprelay::analyze
