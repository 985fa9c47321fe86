#include "analyze/flows.hpp"

#include <algorithm>

namespace snaprelay::analyze {
namespace {

/// Fewer datagrams than this are a query, unless the capture has nothing longer.
constexpr uint64_t kLeastPlayDatagrams = 8;
/// Linux, Windows and macOS all give clients ports from here up.
constexpr uint16_t kFirstEphemeralPort = 32768;
/// DNS, QUIC, NTP and the like are below this.
constexpr uint16_t kFirstUnprivilegedPort = 1024;

// Points for the side of a flow that shows a sign of being its server. Ports and clients outweigh
// all the signs from traffic, which a talkative client can show too.
constexpr int kManyClientsPoints = 20;
constexpr int kPrivilegedPortPoints = 20;
constexpr int kFixedPortPoints = 14;
/// Consoles have fixed ports too, and a public server's port may be any. So between a private
/// address and a public one, the traffic decides.
constexpr int kPrivateFixedPortPoints = 6;
constexpr int kPublicAddressPoints = 4;
/// A lead of less than one sign from traffic is doubtful.
constexpr int kSurePoints = 3;
/// For each of these multiples of the other side's bytes that it exceeds.
constexpr int kMoreBytesPoints = 4;
constexpr std::array<uint64_t, 3> kMoreBytesFactors = {1, 2, 8};
/// For answering. A flow that is there from the capture's start may have been opened by either.
constexpr int kAnswersPoints = 5;
constexpr int kAnswersAtStartPoints = 3;
constexpr std::chrono::seconds kCaptureStart{1};

// What a flow's datagrams count for when it does not look like play. They are not 0, so that a
// capture with nothing else is still analysed.
constexpr double kEverydayPortWeight = 0.001;
constexpr double kQueryWeight = 0.001;
constexpr double kOneWayWeight = 0.1;

/// The system's services, discovery and VPNs.
bool is_everyday_port(uint16_t port) {
  constexpr std::array<uint16_t, 7> kPorts = {1194, 1900, 3702, 4500, 5353, 5355, 51820};
  return port < kFirstUnprivilegedPort ||
         std::find(kPorts.begin(), kPorts.end(), port) != kPorts.end();
}

struct Candidate {
  std::vector<Player> players;
  uint64_t datagrams = 0;
  /// Datagrams, weighted by how much their flow looks like play.
  double likeness = 0;
  std::array<bool, 2> heard{};
  uint64_t busiest = 0;
  bool server_in_doubt = false;
};

void drop_queries(Game& game) {
  std::stable_sort(game.players.begin(), game.players.end(),
                   [](const Player& a, const Player& b) { return a.frames > b.frames; });
  if (game.players.empty() || game.players[0].frames < kLeastPlayDatagrams) return;
  game.queries = std::erase_if(
      game.players, [](const Player& player) { return player.frames < kLeastPlayDatagrams; });
}

}  // namespace

void FlowCensus::add(const Datagram& datagram) {
  if (datagram.to.is_multicast()) {
    ++multicast_datagrams_;
    return;
  }
  if (datagram.broadcast || (!datagram.to.ipv6 && datagram.to.address[0] == 255)) {
    ++broadcast_datagrams_;
    return;
  }
  if (flows_.size() >= kMaxFlows) forget_quieter_half();
  const Instant start = start_.value_or(datagram.time);
  start_ = start;
  const size_t sender = datagram.to < datagram.from ? 1 : 0;
  const Ends ends =
      sender == 0 ? Ends{datagram.from, datagram.to} : Ends{datagram.to, datagram.from};
  Flow& flow = flows_.try_emplace(ends, Flow{{}, {}, sender, datagram.time - start}).first->second;
  ++flow.datagrams[sender];
  flow.bytes[sender] += datagram.payload.size();
  flow.link_signs[sender].add(datagram.payload, datagram.time);
}

void FlowCensus::forget_quieter_half() {
  std::vector<decltype(flows_)::iterator> flows;
  for (auto flow = flows_.begin(); flow != flows_.end(); ++flow) flows.push_back(flow);
  const auto middle = flows.begin() + flows.size() / 2;
  std::nth_element(flows.begin(), middle, flows.end(),
                   [](auto a, auto b) { return a->second.total() < b->second.total(); });
  std::for_each(flows.begin(), middle, [&](auto flow) { flows_.erase(flow); });
}

/// No one sign is certain: a capture may start in mid-game, a client may have a fixed port, and it
/// may send more than it gets.
int FlowCensus::lean(const Ends& ends, const Flow& flow, const ClientCounts& clients) {
  const auto clients_of = [&](size_t side) {
    const auto found = clients.find(ends[side]);
    return found == clients.end() ? 0 : found->second;
  };
  const auto score = [&](size_t side) {
    const size_t other = 1 - side;
    const bool faces_internet = ends[side].is_private() && !ends[other].is_private();
    int points = 0;
    if (clients_of(side) > std::max<size_t>(1, clients_of(other))) points += kManyClientsPoints;
    if (ends[side].port < kFirstUnprivilegedPort) points += kPrivilegedPortPoints;
    if (ends[side].port < kFirstEphemeralPort) {
      points += faces_internet ? kPrivateFixedPortPoints : kFixedPortPoints;
    }
    if (!ends[side].is_private() && ends[other].is_private()) points += kPublicAddressPoints;
    for (const uint64_t factor : kMoreBytesFactors) {
      if (flow.bytes[side] > factor * flow.bytes[other]) points += kMoreBytesPoints;
    }
    if (flow.opener == other && flow.datagrams[side] > 0) {
      points += flow.opened_after > kCaptureStart ? kAnswersPoints : kAnswersAtStartPoints;
    }
    return points;
  };
  return score(1) - score(0);
}

// Where a capture has no link headers, only the address and the lack of an answer show one.
bool FlowCensus::is_subnet_broadcast(const Ends& ends, const Flow& flow) {
  const Peer& to = ends[1 - flow.opener];
  return flow.datagrams[1 - flow.opener] == 0 && !to.ipv6 && to.address[3] == 255 &&
         to.address[0] == ends[flow.opener].address[0];
}

// A console that probes for latency has many partners too, but it sends them no world.
FlowCensus::ClientCounts FlowCensus::count_clients() const {
  ClientCounts clients;
  for (const auto& [ends, flow] : flows_) {
    if (flow.total() < kLeastPlayDatagrams) continue;
    for (const size_t side : {0, 1}) {
      if (flow.bytes[1 - side] > 0 && flow.bytes[side] > flow.bytes[1 - side])
        ++clients[ends[side]];
    }
  }
  return clients;
}

Game FlowCensus::find_game(std::optional<uint16_t> port) const {
  const ClientCounts clients = count_clients();
  Game game{.multicast_datagrams = multicast_datagrams_,
            .broadcast_datagrams = broadcast_datagrams_};
  std::map<uint16_t, Candidate> candidates;
  for (const auto& [ends, flow] : flows_) {
    if (is_subnet_broadcast(ends, flow)) {
      game.broadcast_datagrams += flow.total();
      continue;
    }
    if (flow.link_signs[0].is_link() || flow.link_signs[1].is_link()) {
      ++game.link_flows;
      continue;
    }
    const int points = lean(ends, flow, clients);
    size_t side = points > 0 ? 1 : 0;
    if (ends[side].port != port && ends[1 - side].port == port) side = 1 - side;
    Candidate& candidate = candidates[ends[side].port];
    candidate.players.push_back({ends[side], ends[1 - side], flow.total()});
    candidate.datagrams += flow.total();
    candidate.heard[static_cast<size_t>(Direction::to_client)] |= flow.datagrams[side] > 0;
    candidate.heard[static_cast<size_t>(Direction::to_server)] |= flow.datagrams[1 - side] > 0;
    if (flow.total() > candidate.busiest) {
      candidate.busiest = flow.total();
      candidate.server_in_doubt = !port && std::abs(points) < kSurePoints;
    }
    double weight = is_everyday_port(ends[side].port) ? kEverydayPortWeight : 1;
    if (flow.total() < kLeastPlayDatagrams) weight *= kQueryWeight;
    if (flow.datagrams[0] == 0 || flow.datagrams[1] == 0) weight *= kOneWayWeight;
    candidate.likeness += weight * static_cast<double>(flow.total());
  }

  for (const auto& [number, candidate] : candidates)
    game.other_ports.push_back({number, candidate.datagrams});
  std::stable_sort(game.other_ports.begin(), game.other_ports.end(), [&](PortUse a, PortUse b) {
    return candidates[a.port].likeness > candidates[b.port].likeness;
  });
  if (game.other_ports.empty()) return game;
  const uint16_t chosen = port.value_or(game.other_ports[0].port);
  std::erase_if(game.other_ports, [&](PortUse use) { return use.port == chosen; });
  game.players = std::move(candidates[chosen].players);
  game.heard = candidates[chosen].heard;
  game.server_in_doubt = candidates[chosen].server_in_doubt;
  drop_queries(game);
  return game;
}

}  // namespace snaprelay::analyze
