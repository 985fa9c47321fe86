#include "relay/route/encode_route.hpp"

#include "base/assert.hpp"
#include "net/entropy.hpp"
#include "relay/route/reasons.hpp"
#include "session/encode_session.hpp"
#include "session/forward_session.hpp"

namespace snaprelay::relay {

EncodeRoute::EncodeRoute(WorkerContext& worker, Plan plan)
    : Route(worker, std::move(plan)),
      acceptor_(net::entropy<link::Seed>()),
      random_(net::entropy<uint64_t>()) {
  set_up_acceptor();
  set_plain_clients(net::read_clock());
}

void EncodeRoute::apply(Plan plan, Instant now) {
  Route::apply(std::move(plan), now);
  set_up_acceptor();
  set_plain_clients(now);
}

void EncodeRoute::set_up_acceptor() {
  acceptor_.set_secret_keys(settings().secret_keys);
  acceptor_.set_token_checker(settings().tokens ? &token_gate_ : nullptr);
}

void EncodeRoute::dispatch(const Arrival& arrival, Instant now) {
  if (sorter_) return sorter_->sort(arrival, now);
  from_link_client(arrival, now);
}

void EncodeRoute::from_link_client(const Arrival& arrival, Instant now) {
  const auto named = by_id_.find(link::connection_id(arrival.datagram));
  if (named != by_id_.end()) {
    Player& player = *named->second;
    if (player.path() == arrival.path) return give(player, arrival, now);
    if (intake().admits(arrival.path, now)) from_new_address(player, arrival, now);
  } else if (Player* player = find(arrival.path); player != nullptr && player->id() != 0) {
    give(*player, arrival, now);
  } else if (intake().admits(arrival.path, now)) {
    strangers_.receive(arrival, now);
  }
}

void EncodeRoute::from_stranger(const Arrival& arrival, Instant now) {
  // Its session may have opened while impairment held it back.
  if (Player* player = find(arrival.path); player != nullptr && player->id() != 0) {
    return player->from_client(arrival.datagram, arrival.at, now);
  }
  const link::Screened screened = acceptor_.screen(arrival.datagram, arrival.path.bytes(), now);
  if (screened.drop) {
    metrics().drop(*screened.drop);
  } else {
    metrics().wire_bytes[Direction::to_server].add(arrival.datagram.size());
  }
  reply(screened.reply, arrival.path);
  if (screened.admit) open(arrival, now);
  const bool foreign = screened.drop == link::DropReason::malformed ||
                       screened.drop == link::DropReason::unknown_session;
  if (foreign && !sorter_ && context().log().allows(RouteLog::plain_client)) {
    context().log().print(log::Level::info,
                          "{} has no link here; if it is a plain game client, it needs "
                          "snaprelay-connect, or plain_clients on this route",
                          arrival.path.client.text());
  }
}

void EncodeRoute::from_new_address(Player& player, const Arrival& arrival, Instant now) {
  catch_up();
  now = std::max(now, context().worker().loop.now());
  if (!player.within_work_budget(now)) return;
  const net::Path& path = arrival.path;
  auto& session = static_cast<session::EncodeSession&>(player.session());
  const Instant began = net::read_clock();
  const auto stray = session.handle_stray(arrival.datagram, path.bytes(), arrival.at, now);
  player.conclude(stray.outcome, now);
  if (stray.authentic) {
    player.charge_work(began);
    reply(stray.move.reply, path);
    if (!stray.move.admit) return;
    session.set_address(path.bytes());
    if (Player* plain = find(path); plain != nullptr && plain->id() == 0) displace(*plain, now);
    if (sorter_) sorter_->remove_link(player, now);
    move(player, path, now);
    if (sorter_) sorter_->add_link(player);
  } else if (find(path) == nullptr) {
    // Perhaps the id was this sender's before a restart. The session has counted the drop.
    reply(acceptor_.screen(arrival.datagram, path.bytes(), now).reply, path);
  }
}

// The handshake comes before the limits, so that a wrong key or token evicts nobody.
void EncodeRoute::open(const Arrival& arrival, Instant now) {
  const Bytes packet = arrival.datagram;
  const net::Path& path = arrival.path;
  if (const auto barred = intake().bars(path, now))
    return reply(acceptor_.refuse(packet, *barred), path);
  if (!settings().secret_keys.empty() && !context().share().key_exchanges.take(now)) {
    // No refusal: the client's next try comes soon, and may get in.
    return turn_away(context(), path, metrics::DropReason::session_rate, now);
  }
  const std::optional<link::ConnectionId> id = free_id();
  if (!id) {
    turn_away(context(), path, metrics::DropReason::session_limit, now);
    return reply(acceptor_.refuse(packet, link::Refusal::full), path);
  }
  const session::Context& shared = context().for_sessions();
  link::Endpoint end =
      link::Endpoint::server(shared.settings.link, *id, shared.workspace.link, shared.observer);
  if (const std::optional<link::Refusal> refusal = end.accept(acceptor_, packet, now)) {
    metrics().drop(link::DropReason::bad_handshake);
    log_refused_handshake(context(), path, *refusal, now);
    return reply(acceptor_.refuse(packet, *refusal), path);
  }
  Player* const plain = find(path);
  std::optional<Opening> opening = plain ? replace(*plain, now) : intake().reserve(arrival, now);
  if (!opening) return reply(acceptor_.refuse(packet, link::Refusal::full), path);
  auto session = std::make_unique<session::EncodeSession>(shared, acceptor_, std::move(end),
                                                          path.bytes(), now);
  Player& player = open_player(std::move(*opening), std::move(session), now, *id);
  // The welcome is due at once.
  player.conclude(player.session().handle_deadline(now), now);
}

void EncodeRoute::on_added(Player& player) {
  if (player.id() == 0) return metrics().plain_sessions.add(1);
  if (sorter_) sorter_->add_link(player);
  const bool is_new = by_id_.emplace(player.id(), &player).second;
  SNAPRELAY_ASSERT(is_new);
}

void EncodeRoute::on_removed(Player& player) {
  if (player.id() == 0) return metrics().plain_sessions.add(-1);
  if (sorter_) sorter_->remove_link(player, net::read_clock());
  by_id_.erase(player.id());
}

// The kernel steers a packet to the worker whose number is the id modulo the number of workers.
std::optional<link::ConnectionId> EncodeRoute::free_id() {
  const size_t workers = context().worker().shared.workers;
  const size_t own = context().worker().index;
  const size_t choices = (UINT16_MAX - own) / workers + 1;
  const size_t start = random_.below(choices);
  for (size_t step = 0; step < choices && by_id_.size() + 1 < choices; ++step) {
    const link::ConnectionId id = (start + step) % choices * workers + own;
    if (id != 0 && !by_id_.contains(id)) return id;
  }
  return std::nullopt;
}

void EncodeRoute::reply(Bytes packet, const net::Path& path) {
  if (packet.empty()) return;
  metrics().wire_bytes[Direction::to_client].add(packet.size());
  strangers_.send(packet, path);
}

std::unique_ptr<session::Session> EncodeRoute::revive(const SavedSession& saved, Instant now) {
  if (saved.connection_id == 0 && sorter_) {
    return std::make_unique<session::ForwardSession>(context().for_sessions(), now);
  }
  if (saved.connection_id == 0 || by_id_.contains(saved.connection_id)) return nullptr;
  const session::Context& shared = context().for_sessions();
  std::optional<link::Endpoint> end =
      link::Endpoint::restore(saved.link, shared.settings.link, net::entropy<link::Seed>(),
                              shared.workspace.link, shared.observer, now);
  if (!end) return nullptr;
  return std::make_unique<session::EncodeSession>(shared, acceptor_, std::move(*end),
                                                  saved.path.bytes(), now);
}

}  // namespace snaprelay::relay
