#include "relay/route/listener_socket.hpp"

#include "net/error_queue.hpp"
#include "net/proxy_header.hpp"
#include "relay/route/reasons.hpp"

namespace snaprelay::relay {
namespace {

/// Batches in one turn of the loop, so that a flood cannot shut the other sockets out.
constexpr size_t kMaxListenerReads = 32;

}  // namespace

ListenerSocket::ListenerSocket(RouteContext& route, Receiver& receiver)
    : route_(route),
      receiver_(receiver),
      socket_(route.plan().listener->socket(route.worker().index)),
      watch_(route.worker().loop.uv(), socket_, *this) {
  // Those of an inherited socket have been counted.
  overflow_.take(socket_);
}

void ListenerSocket::count_overflow() {
  route_.metrics().drop(metrics::DropReason::receive_queue_overflow, overflow_.take(socket_));
}

// One socket carries all the clients, while each session has an upstream socket of its own. Reading
// as much here as was read from those keeps either side from starving the other.
void ListenerSocket::on_readable() {
  net::EventLoop& loop = route_.worker().loop;
  net::ReceiveBatch& batch = route_.worker().received;
  const size_t owed = std::exchange(route_.upstream_datagrams, 0) / net::ReceiveBatch::kCapacity;
  for (size_t reads = std::min(owed + 1, kMaxListenerReads); reads > 0; --reads) {
    const size_t count = batch.read_addressed(socket_);
    if (count == 0) break;
    const Instant now = loop.tick(batch.read_at());
    route_.metrics().datagrams_received[Direction::to_server].add(count);
    for (size_t i = 0; i < count; ++i)
      take({batch.datagram(i), batch.path(i), {}, batch.arrived_at(i)}, now);
    if (count < net::ReceiveBatch::kCapacity) break;
    loop.tick();
    loop.after_event();
  }
}

// Clients that have gone. Anyone can forge such a report, so it ends no session.
void ListenerSocket::on_error() { net::take_refusals(socket_); }

void ListenerSocket::take(Arrival arrival, Instant now) {
  if (route_.settings().accept_proxy_protocol.empty() || unwrap(arrival)) {
    return receiver_.dispatch(arrival, now);
  }
  turn_away(route_, arrival.path, metrics::DropReason::bad_proxy_header, now);
}

// A balancer must name the client, and nobody else may.
bool ListenerSocket::unwrap(Arrival& arrival) const {
  if (!contains(route_.settings().accept_proxy_protocol, arrival.path.remote.ip)) {
    return !net::has_proxy_signature(arrival.datagram);
  }
  const std::optional<net::ProxyHeader> header = net::read_proxy_header(arrival.datagram);
  if (!header) return false;
  arrival.datagram = header->payload;
  if (header->origin) {
    arrival.path.client = header->origin->source;
    arrival.destination = header->origin->destination;
  }
  return true;
}

}  // namespace snaprelay::relay
