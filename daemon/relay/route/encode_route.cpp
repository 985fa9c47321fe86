#include "relay/route/encode_route.hpp"

#include "net/entropy.hpp"
#include "relay/session/encode_session.hpp"

namespace snaprelay::relay {
namespace {

/// For each worker. A key exchange costs as much as dozens of packets, and even a wrong key needs
/// one.
constexpr double kKeyExchangesPerSecond = 1000;

}  // namespace

EncodeRoute::EncodeRoute(WorkerContext& worker, Plan plan)
    : Route(worker, std::move(plan)),
      acceptor_(net::entropy<link::Seed>()),
      dice_(net::entropy<uint64_t>()),
      key_exchanges_(kKeyExchangesPerSecond, kKeyExchangesPerSecond) {
  acceptor_.set_secret_keys(settings().secret_keys);
}

void EncodeRoute::apply(Plan plan, Instant now) {
  Route::apply(std::move(plan), now);
  acceptor_.set_secret_keys(settings().secret_keys);
}

void EncodeRoute::dispatch(const Arrival& arrival, Instant now) {
  const auto named = by_id_.find(link::connection_id(arrival.datagram));
  if (named != by_id_.end()) {
    EncodeSession& session = *named->second;
    if (session.path() == arrival.path) return session.from_client(arrival.datagram, now);
    if (admits(arrival.path, now)) from_new_address(session, arrival, now);
  } else if (Session* session = find(arrival.path)) {
    session->from_client(arrival.datagram, now);
  } else if (admits(arrival.path, now)) {
    from_stranger(arrival, now);
  }
}

void EncodeRoute::from_stranger(const Arrival& arrival, Instant now) {
  const link::Screened screened = screen(arrival.datagram, arrival.path, now);
  reply(screened.reply, arrival.path);
  if (screened.admit) open(arrival, now);
  const bool foreign = screened.drop == link::DropReason::malformed ||
                       screened.drop == link::DropReason::unknown_session;
  if (foreign && log().allows(RouteLog::plain_client)) {
    log().print(log::Level::info,
                "{} has no link here; if it is a plain game client, it needs a decode route of its "
                "own, or a forward route",
                arrival.path.client.text());
  }
}

void EncodeRoute::from_new_address(EncodeSession& session, const Arrival& arrival, Instant now) {
  const Bytes packet = arrival.datagram;
  const net::Path& path = arrival.path;
  const link::Received received = session.from_elsewhere(packet, now);
  if (received.authentic) {
    const link::Screened screened = acceptor_.screen_move(packet, received, path.bytes(), now);
    reply(screened.reply, path);
    if (screened.admit) move(session, path, now);
  } else if (find(path) == nullptr) {
    // Perhaps the id was this sender's before a restart. The session has counted the drop.
    reply(acceptor_.screen(packet, path.bytes(), now).reply, path);
  }
}

link::Screened EncodeRoute::screen(Bytes packet, const net::Path& path, Instant now) {
  const link::Screened screened = acceptor_.screen(packet, path.bytes(), now);
  if (screened.drop) {
    metrics().drop(*screened.drop);
  } else {
    metrics().wire_bytes[Direction::to_server].add(packet.size());
  }
  return screened;
}

Bytes EncodeRoute::refuse(Bytes packet, const net::Path& path, link::Refusal refusal) {
  metrics().drop(link::DropReason::bad_handshake);
  if (log().allows(RouteLog::refusals, net::read_clock())) {
    log().print(log::Level::warning, "refused {}: {}", path.client.text(), link::describe(refusal));
  }
  return acceptor_.refuse(packet, refusal);
}

// The limits come before the handshake's key exchange, which is the costly part.
void EncodeRoute::open(const Arrival& arrival, Instant now) {
  const Bytes packet = arrival.datagram;
  if (!settings().secret_keys.empty() && !key_exchanges_.take(now)) {
    // No refusal: the client's next try comes soon, and may get in.
    return turn_away(arrival.path, metrics::DropReason::session_rate, now);
  }
  const std::optional<link::ConnectionId> id = free_id();
  if (!id) turn_away(arrival.path, metrics::DropReason::session_limit, now);
  std::optional<Opening> opening = id ? reserve(arrival, now) : std::nullopt;
  if (!id || !opening) {
    const link::Refusal refusal = worker().draining ? link::Refusal::draining : link::Refusal::full;
    return reply(acceptor_.refuse(packet, refusal), arrival.path);
  }
  link::Endpoint end = link::Endpoint::server(settings().link, *id, worker().workspace, observer());
  if (const std::optional<link::Refusal> refusal = end.accept(acceptor_, packet, now)) {
    return reply(refuse(packet, arrival.path, *refusal), arrival.path);
  }
  auto session =
      std::make_unique<EncodeSession>(*this, std::move(*opening), *id, std::move(end), now);
  session->welcome(now);
  adopt(std::move(session), now);
}

// The kernel steers a packet to the worker whose number is the id modulo the number of workers.
std::optional<link::ConnectionId> EncodeRoute::free_id() {
  const size_t workers = worker().shared.workers;
  const size_t choices = (UINT16_MAX - worker().index) / workers + 1;
  const size_t start = dice_.below(choices);
  for (size_t step = 0; step < choices && by_id_.size() + 1 < choices; ++step) {
    const link::ConnectionId id = (start + step) % choices * workers + worker().index;
    if (id != 0 && !by_id_.contains(id)) return id;
  }
  return std::nullopt;
}

void EncodeRoute::reply(Bytes packet, const net::Path& path) {
  if (packet.empty()) return;
  metrics().wire_bytes[Direction::to_client].add(packet.size());
  send_to_client({packet}, path);
}

std::unique_ptr<Session> EncodeRoute::revive(Opening opening, const SavedSession& saved,
                                             Instant now) {
  const link::ConnectionId id = saved.connection_id;
  if (id == 0 || by_id_.contains(id)) return nullptr;
  std::optional<link::Endpoint> end = link::Endpoint::restore(
      saved.link, settings().link, net::entropy<link::Seed>(), worker().workspace, observer(), now);
  if (!end) return nullptr;
  return std::make_unique<EncodeSession>(*this, std::move(opening), id, std::move(*end), now);
}

}  // namespace snaprelay::relay
