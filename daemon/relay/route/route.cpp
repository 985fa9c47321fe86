#include "relay/route/route.hpp"

#include "metrics/registry.hpp"

namespace snaprelay::relay {
namespace {

constexpr size_t kMaxListenerReads = 32;

}  // namespace

Route::Route(WorkerContext& worker, Plan plan)
    : worker_(worker),
      plan_(std::move(plan)),
      socket_(plan_.listener->socket(worker.index)),
      watch_(worker.loop.uv(), socket_, *this) {
  to_clients_.aim(socket_);
  // Those of an inherited socket have been counted.
  overflow_.take(socket_);
  log_.rename(settings().name);
  attach_metrics();
}

Route::~Route() { worker_.loop.flush(); }

void Route::attach_metrics() {
  const config::Route& route = settings();
  const auto open = static_cast<int64_t>(sessions_.size());
  if (metrics_) metrics_->sessions.add(-open);
  metrics_ = worker_.shared.registry.attach(route.name, name(route.mode), worker_.index);
  metrics_->sessions.add(open);
  metrics_->max_sessions.set(static_cast<int64_t>(route.max_sessions));
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    metrics_->impairment_active[direction].set(route.impairment.settings.active(direction) ? 1 : 0);
  }
  metrics_->set_upstreams(upstreams().health(net::read_clock()));
  observer_.report_to(*metrics_);
  earlier_schema_misses_ = metrics_->schema_misses.value();
  to_clients_.count_in(*metrics_);
  to_upstream_.count_in(*metrics_);
}

void Route::apply(Plan plan, Instant now) {
  worker_.loop.flush();
  const Plan before = std::exchange(plan_, std::move(plan));
  if (settings().name != before.settings->name) log_.rename(settings().name);
  log_.renew_hints();
  attach_metrics();
  for (Session* session : sessions_.items()) {
    if (settings().admits(session->path().client.ip)) {
      session->reconfigure(*before.settings, now);
    } else {
      close(*session, metrics::CloseReason::denied, now);
    }
  }
}

void Route::housekeep(Instant now) {
  metrics_->drop(metrics::DropReason::receive_queue_overflow, overflow_.take(socket_));
  metrics_->set_upstreams(upstreams().health(now));
  log_.report_suppressed(now);
  if (metrics_->schema_misses.value() > earlier_schema_misses_ &&
      log_.allows(RouteLog::schema_miss)) {
    log_.print(log::Level::info,
               "some frames do not fit the schema and go without it; snaprelay analyze --schema, "
               "on a capture, says why");
  }
}

// One socket carries all the clients, while each session has an upstream socket of its own. Reading
// as much here as was read from those keeps either side from starving the other.
void Route::on_readable() {
  net::ReceiveBatch& batch = worker_.received;
  const size_t owed = std::exchange(upstream_datagrams_, 0) / net::ReceiveBatch::kCapacity;
  for (size_t reads = std::min(owed + 1, kMaxListenerReads); reads > 0; --reads) {
    const Instant now = worker_.loop.tick();
    const size_t count = batch.read_addressed(socket_);
    metrics_->datagrams_received[Direction::to_server].add(count);
    for (size_t i = 0; i < count; ++i) take({batch.datagram(i), batch.path(i)}, now);
    if (count < net::ReceiveBatch::kCapacity) break;
    worker_.loop.tick();
    worker_.loop.after_event();
  }
}

void Route::take(Arrival arrival, Instant now) {
  if (settings().accept_proxy_protocol.empty() || unwrap(arrival)) return dispatch(arrival, now);
  turn_away(arrival.path, metrics::DropReason::bad_proxy_header, now);
}

// A balancer must name the client, and nobody else may.
bool Route::unwrap(Arrival& arrival) const {
  if (!contains(settings().accept_proxy_protocol, arrival.path.remote.ip)) {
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

void Route::send_to_client(const net::Outgoing& datagram, const net::Path& path) {
  to_clients_.add(datagram, &path);
  if (!std::exchange(awaits_flush_, true)) worker_.loop.flush_soon(*this);
}

void Route::flush() {
  awaits_flush_ = false;
  to_clients_.send();
}

void Route::count_from_upstream(size_t datagrams) {
  upstream_datagrams_ += datagrams;
  metrics_->datagrams_received[Direction::to_client].add(datagrams);
}

void Route::list(std::vector<SessionInfo>& sessions, Instant now) const {
  for (const Session* session : sessions_.items()) sessions.push_back(session->info(now));
}

}  // namespace snaprelay::relay
