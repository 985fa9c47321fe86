#include "relay/route/client_sorter.hpp"

#include "link/transport/handshake_wire.hpp"
#include "net/steering.hpp"

namespace snaprelay::relay {
namespace {

/// A client sends a hello after 3 s of silence, and repeats it within a second.
constexpr Duration kLinkExpectedFor = std::chrono::seconds(5);
/// Packets that were on their way when a link ended or moved must not reach the game.
constexpr Duration kStragglersExpectedFor = std::chrono::seconds(1);
/// An address that loses its entry to another is only sorted a little later.
constexpr size_t kExpectedLinks = 1024;
/// For each worker. A game's fixed header may happen to spell a link's id in every datagram.
constexpr double kCopyChecksPerSecond = 1000;

bool is_hello(Bytes datagram) { return link::read_hello(datagram).has_value(); }

}  // namespace

ClientSorter::ClientSorter(RouteContext& route, Receiver& receiver)
    : route_(route),
      receiver_(receiver),
      worker_(route.worker().index),
      workers_(route.worker().shared.workers),
      directory_(
          route.plan().shared->links.of_port(route.plan().listener->address().port, workers_)),
      copy_checks_(kCopyChecksPerSecond, kCopyChecksPerSecond) {}

void ClientSorter::sort(const Arrival& arrival, Instant now) {
  Player* player = receiver_.player_at(arrival.path);
  if (player == nullptr) return from_stranger(arrival, now);
  if (!player->session().coded()) return from_plain_player(*player, arrival, now);
  // A link that another worker has may have moved to the address of one of ours.
  const link::ConnectionId id = link::connection_id(arrival.datagram);
  if (id % workers_ != worker_ && directory_->has_id(id)) {
    return hand_to(id % workers_, Purpose::check, arrival);
  }
  receiver_.from_link_client(arrival, now);
}

void ClientSorter::from_stranger(const Arrival& arrival, Instant now) {
  if (const std::optional<size_t> worker = directory_->worker_at(arrival.path)) {
    return hand_to(*worker, Purpose::deliver, arrival);
  }
  if (is_hello(arrival.datagram)) {
    expect_link(arrival.path, now + kLinkExpectedFor);
    return receiver_.from_link_client(arrival, now);
  }
  if (directory_->has_id(link::connection_id(arrival.datagram))) {
    return check(arrival, Purpose::check, now);
  }
  by_address(arrival, now);
}

void ClientSorter::from_plain_player(Player& player, const Arrival& arrival, Instant now) {
  if (is_hello(arrival.datagram)) {
    // Anyone can forge a hello, so a player of some standing goes on until its cookie comes back.
    if (player.session().report(now).age < kLinkExpectedFor)
      expect_link(arrival.path, now + kLinkExpectedFor);
    return receiver_.from_link_client(arrival, now);
  }
  if (!directory_->has_id(link::connection_id(arrival.datagram))) return by_address(arrival, now);
  if (const std::optional<size_t> worker = directory_->worker_at(arrival.path)) {
    receiver_.displace(player, now);
    return hand_to(*worker, Purpose::deliver, arrival);
  }
  // It is most likely the game's, which must not wait or lose its order for the check.
  by_address(arrival, now);
  if (copy_checks_.take(now)) check(arrival, Purpose::check_copy, now);
}

void ClientSorter::by_address(const Arrival& arrival, Instant now) {
  const Player* player = receiver_.player_at(arrival.path);
  if ((player != nullptr && player->session().coded()) || expects_link(arrival.path, now)) {
    return receiver_.from_link_client(arrival, now);
  }
  receiver_.from_plain_client(arrival, now);
}

void ClientSorter::check(const Arrival& arrival, Purpose purpose, Instant now) {
  const size_t owner = link::connection_id(arrival.datagram) % workers_;
  if (owner != worker_) return hand_to(owner, purpose, arrival);
  if (receiver_.is_authentic(arrival.datagram)) return receiver_.from_link_client(arrival, now);
  if (purpose == Purpose::check_copy) return;
  const size_t home = home_of(arrival.path);
  if (home != worker_) return hand_to(home, Purpose::plain, arrival);
  by_address(arrival, now);
}

void ClientSorter::hand_to(size_t worker, Purpose purpose, const Arrival& arrival) {
  const LinkDirectory::Posted posted =
      directory_->post(worker, {purpose, Buffer(arrival.datagram.begin(), arrival.datagram.end()),
                                arrival.path, arrival.destination, arrival.at});
  if (posted == LinkDirectory::Posted::first) route_.worker().shared.wake(worker);
  if (posted == LinkDirectory::Posted::no_room && purpose != Purpose::check_copy) {
    route_.metrics().drop(metrics::DropReason::receive_queue_overflow);
  }
}

void ClientSorter::read_inbox(Instant now) {
  for (const LinkDirectory::Handoff& handoff : directory_->take(worker_)) {
    // The other worker may have read its clock after this one did.
    const Arrival arrival{handoff.datagram, handoff.path, handoff.destination,
                          std::min(handoff.arrived_at, now)};
    if (handoff.purpose == Purpose::plain) {
      by_address(arrival, now);
    } else if (handoff.purpose != Purpose::deliver) {
      check(arrival, handoff.purpose, now);
    } else if (receiver_.player_at(arrival.path) != nullptr) {
      // If the link has ended meanwhile, no session must open away from home.
      receiver_.from_link_client(arrival, now);
    }
  }
}

void ClientSorter::add_link(const Player& player) {
  directory_->set_id(player.id(), true);
  if (home_of(player.path()) != worker_) directory_->add_path(player.path(), worker_);
}

void ClientSorter::remove_link(const Player& player, Instant now) {
  expect_link(player.path(), now + kStragglersExpectedFor);
  directory_->set_id(player.id(), false);
  directory_->remove_path(player.path(), worker_);
}

void ClientSorter::expect_link(const net::Path& path, Instant until) {
  expected_.resize(kExpectedLinks);
  const size_t hash = hash_(path);
  expected_[hash % kExpectedLinks] = {hash, until};
}

bool ClientSorter::expects_link(const net::Path& path, Instant now) const {
  if (expected_.empty()) return false;
  const size_t hash = hash_(path);
  const Expected& entry = expected_[hash % kExpectedLinks];
  return entry.path_hash == hash && now < entry.until;
}

size_t ClientSorter::home_of(const net::Path& path) const {
  return net::worker_for(path.remote, 0, workers_);
}

}  // namespace snaprelay::relay
