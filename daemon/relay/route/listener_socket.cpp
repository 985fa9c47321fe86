#include "relay/route/listener_socket.hpp"

#include "net/error_queue.hpp"
#include "net/proxy_header.hpp"
#include "relay/route/reasons.hpp"

namespace snaprelay::relay {
namespace {

/// Inputs go first, so a turn of the loop reads all that players have sent since the last. A flood
/// must not shut the other sockets out, so it reads no more than this for each, and for no more CPU
/// time than those would take if they were inputs.
constexpr size_t kMostReadPerPlayer = 8;
constexpr Duration kReadingTimePerPlayer = std::chrono::microseconds(50);
constexpr Duration kLeastReadingTime = std::chrono::milliseconds(10);
/// With thousands of players, snapshots would otherwise wait for all their inputs after a stall.
constexpr Duration kMostReadingTime = std::chrono::milliseconds(30);
/// An input that has waited this long has been overtaken by several.
constexpr Duration kBehindWait = std::chrono::milliseconds(50);

}  // namespace

ListenerSocket::ListenerSocket(RouteContext& route, Receiver& receiver)
    : route_(route),
      receiver_(receiver),
      socket_(route.plan().listener->socket(route.worker().index)),
      watch_(std::in_place, route.worker().loop.uv(), socket_,
             static_cast<net::Watch::Reader&>(*this)) {
  // Those of an inherited socket have been counted.
  overflow_.take(socket_);
}

void ListenerSocket::count_overflow() {
  if (!std::exchange(was_read_, false)) return;
  route_.metrics().drop(metrics::DropReason::receive_queue_overflow, overflow_.take(socket_));
}

void ListenerSocket::stop_reading() {
  watch_.reset();
  route_.worker().scheduler.forget(*this);
}

void ListenerSocket::read_inputs(bool piled_up) {
  was_read_ = true;
  gathers_ = piled_up;
  WorkerContext& worker = route_.worker();
  // Inputs that are all read in each turn are kept up with, however long the turns are.
  if (!read_share() && is_late(worker.received.arrived_at(0), worker.loop.now())) {
    const Instant now = worker.loop.now();
    worker.scheduler.detector.note_arrival();
    worker.scheduler.detector.note_behind(Direction::to_server, now - worker.received.arrived_at(0),
                                          {}, now);
  }
  if (std::exchange(gathers_, false)) receiver_.dispatch_gathered();
}

bool ListenerSocket::read_share() {
  WorkerContext& worker = route_.worker();
  net::ReceiveBatch& batch = worker.received;
  const size_t players = receiver_.player_count();
  const Duration share = std::min(
      kLeastReadingTime + kReadingTimePerPlayer * static_cast<int64_t>(players), kMostReadingTime);
  std::optional<Duration> until;
  for (size_t total = 0;;) {
    const size_t count = batch.read_addressed(socket_);
    if (count > 0) take_batch(count, worker.loop.tick(batch.read_at()));
    if (count < net::ReceiveBatch::kCapacity) return true;
    total += count;
    const Duration used = net::thread_cpu_time();
    if (!until) until = used + share;
    if (used >= *until || total > kMostReadPerPlayer * players) return false;
    worker.loop.tick();
    worker.loop.after_event();
  }
}

bool ListenerSocket::is_late(Instant arrived_at, Instant now) const {
  return now - arrived_at >= kBehindWait && arrived_at >= route_.worker().scheduler.started_at();
}

void ListenerSocket::take_batch(size_t count, Instant now) {
  const net::ReceiveBatch& batch = route_.worker().received;
  Scheduler& scheduler = route_.worker().scheduler;
  route_.metrics().datagrams_received[Direction::to_server].add(count);
  if (count > 1) receiver_.expect(batch, count);
  if (is_late(batch.arrived_at(0), now)) scheduler.note_late();
  const Instant stale_before =
      scheduler.detector.overloaded(now) ? now - Scheduler::kStaleWait : Instant{};
  for (size_t i = 0; i < count; ++i) {
    const Instant at = batch.arrived_at(i);
    if (at < stale_before && at >= scheduler.started_at()) {
      route_.metrics().drop(metrics::DropReason::overload);
      scheduler.detector.note_shed(now);
    } else {
      take({batch.datagram(i), batch.path(i), {}, at}, now);
    }
  }
}

// Clients that have gone. Anyone can forge such a report, so it ends no session.
void ListenerSocket::on_error() { net::take_refusals(socket_); }

void ListenerSocket::take(Arrival arrival, Instant now) {
  if (route_.settings().accept_proxy_protocol.empty() || unwrap(arrival, now)) {
    return receiver_.dispatch(arrival, now);
  }
  turn_away(route_, arrival.path, metrics::DropReason::bad_proxy_header, now);
}

// A balancer must name the client, at least once on each flow, and nobody else may.
bool ListenerSocket::unwrap(Arrival& arrival, Instant now) {
  const bool has_header = net::has_proxy_signature(arrival.datagram);
  if (!contains(route_.settings().accept_proxy_protocol, arrival.path.remote.ip))
    return !has_header;
  ProxyFlows& flows = route_.share().proxy_flows;
  const uint32_t port = route_.plan().listener->address().port;
  net::Origin origin;
  if (has_header) {
    const std::optional<net::ProxyHeader> header = net::read_proxy_header(arrival.datagram);
    if (!header) return false;
    arrival.datagram = header->payload;
    if (!header->origin) return true;
    origin = *header->origin;
    flows.remember(arrival.path, port, origin, now);
  } else if (const net::Origin* known = flows.recall(arrival.path, port, now)) {
    origin = *known;
  } else {
    return false;
  }
  arrival.path.client = origin.source;
  arrival.destination = origin.destination;
  return true;
}

void ListenerSocket::resume_flow(const net::Path& path, const net::Address& destination,
                                 Instant now) {
  if (path.client == path.remote) return;
  route_.share().proxy_flows.remember(path, route_.plan().listener->address().port,
                                      {path.client, destination}, now);
}

}  // namespace snaprelay::relay
