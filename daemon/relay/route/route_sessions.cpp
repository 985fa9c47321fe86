// How a route's sessions begin, move and end.
#include "base/hash.hpp"
#include "relay/route/route.hpp"

namespace snaprelay::relay {
namespace {

std::string_view explain(metrics::DropReason reason) {
  using metrics::DropReason;
  switch (reason) {
    case DropReason::session_limit:
      return "the route has max_sessions";
    case DropReason::source_session_limit:
      return "its address has max_sessions_per_address";
    case DropReason::session_rate:
      return "newcomers exceed max_new_sessions_per_second, or the limit on key exchanges";
    case DropReason::denied:
      return "allow or deny excludes it";
    case DropReason::draining:
      return "the relay is draining";
    case DropReason::bad_proxy_header:
      return "a listed balancer must send a sound PROXY v2 header in every datagram, and nobody "
             "else may send one";
    case DropReason::loop:
      return "the upstream is this route itself";
    case DropReason::no_descriptors:
      return "no descriptor is free for its socket";
    case DropReason::no_ports:
      return "no source port is free for it";
    default:
      return "the upstream cannot be reached";
  }
}

std::string_view explain(metrics::CloseReason reason) {
  using metrics::CloseReason;
  switch (reason) {
    case CloseReason::idle:
      return "idle timeout";
    case CloseReason::evicted:
      return "evicted to make room";
    case CloseReason::goodbye:
      return "the link's other end said goodbye";
    case CloseReason::denied:
      return "allow or deny now excludes it";
    case CloseReason::route_removed:
      return "the route was removed";

    case CloseReason::shutdown:
      break;
  }
  return "the relay is stopping";
}

}  // namespace

bool Route::admits(const net::Path& path, Instant now) {
  if (settings().admits(path.client.ip)) return true;
  turn_away(path, metrics::DropReason::denied, now);
  return false;
}

void Route::turn_away(const net::Path& path, metrics::DropReason reason, Instant now, int error) {
  metrics_->drop(reason);
  if (!log_.allows(RouteLog::refusals, now)) return;
  log_.print(log::Level::warning, "refused {}: {}{}", path.client.text(), explain(reason),
             error == 0 ? "" : " (" + net::error_text(error) + ")");
}

std::optional<Opening> Route::reserve(const Arrival& arrival, Instant now) {
  const auto refuse = [&](metrics::DropReason reason, int error = 0) {
    turn_away(arrival.path, reason, now, error);
    return std::nullopt;
  };
  if (worker_.draining) return refuse(metrics::DropReason::draining);
  const net::Address& client = arrival.path.client;
  Admission& admission = plan_.shared->admission;
  Admission::Decision decision = admission.admit(client.ip, worker_.index, now);
  if (!decision.slot) return refuse(decision.refusal);
  if (decision.evicted_from) evict_from(*decision.evicted_from, now);

  const std::optional<config::Cidr>& range = settings().upstream_source;
  SourcePool::Lease source =
      range ? worker_.shared.sources.lease(*range, client.ip) : SourcePool::Lease();
  net::Address upstream = upstreams().choose(client, now);
  net::Dialled dialled = dial_for(client, upstream, source);
  if (!dialled.socket) dialled = dial_again(dialled, decision.slot, client, upstream, source, now);
  if (!dialled.socket) return refuse(dialled.failure, dialled.error);

  net::Address destination = plan_.listener->address();
  if (arrival.path.local != net::Ip{}) destination.ip = arrival.path.local;
  return Opening{arrival.path,
                 {client, arrival.destination.value_or(destination)},
                 std::move(decision.slot),
                 {std::move(dialled.socket), upstream, std::move(source)}};
}

// With another upstream, or with what an unsettled session gives up.
net::Dialled Route::dial_again(const net::Dialled& failed, const Admission::Slot& slot,
                               const net::Address& client, net::Address& upstream,
                               const SourcePool::Lease& source, Instant now) {
  using metrics::DropReason;
  if (failed.failure == DropReason::upstream_unreachable || failed.failure == DropReason::loop) {
    upstreams().report_refusal(upstream, now);
    upstream = upstreams().choose(client, now);
  } else if (const std::optional<size_t> worker = plan_.shared->admission.evict_for(slot)) {
    if (log_.allows(RouteLog::refusals, now)) {
      log_.print(log::Level::warning, "evicting a session for {}: {}", client.text(),
                 explain(failed.failure));
    }
    evict_from(*worker, now);
  }
  return dial_for(client, upstream, source);
}

net::Dialled Route::dial_for(const net::Address& client, const net::Address& upstream,
                             const SourcePool::Lease& source) const {
  const net::Address& own = plan_.listener->address();
  net::Dialled dialled =
      net::dial(upstream, source.source(), hash_bytes(client.bytes(), hash_bytes(own.bytes())));
  // The settings were checked for loops, but a floating address may have come to this machine
  // since.
  if (dialled.socket && upstream.port == own.port && own.ip.is_wildcard() &&
      (upstream.ip.is_v4() || !own.ip.is_v4()) &&
      net::local_address(dialled.socket.get()).ip == upstream.ip) {
    return {{}, metrics::DropReason::loop};
  }
  return dialled;
}

Session& Route::adopt(std::unique_ptr<Session> session, Instant now) {
  Session& adopted = *session;
  sessions_.insert(std::move(session));
  adopted.count_frames(evicted_.recall(adopted.path()));
  adopted.schedule();
  metrics_->session_opened();
  if (log_.allows(RouteLog::sessions, now)) {
    const SessionInfo info = adopted.info(now);
    log_.print(log::Level::info, "{} connected, as {} to {}", info.client.text(),
               info.source.text(), info.upstream.text());
  }
  return adopted;
}

void Route::move(Session& session, const net::Path& path, Instant now) {
  // Whoever had the address before is no longer there.
  if (Session* former = find(path)) close(*former, metrics::CloseReason::evicted, now);
  if (log_.allows(RouteLog::sessions, now)) {
    log_.print(log::Level::info, "{} moved to {}", session.path().client.text(),
               path.client.text());
  }
  std::unique_ptr<Session> moving = sessions_.extract(session);
  moving->set_path(path, now);
  sessions_.insert(std::move(moving));
  metrics_->address_changes.add();
}

void Route::close(Session& session, metrics::CloseReason reason, Instant now) {
  session.finish(reason, now);
  metrics_->session_closed(reason);
  if (log_.allows(RouteLog::sessions, now)) {
    log_.print(log::Level::info, "{} left after {:.1f} s: {}", session.path().client.text(),
               to_seconds(session.info(now).age), explain(reason));
  }
  sessions_.extract(session);
}

void Route::close_all(metrics::CloseReason reason, Instant now) {
  for (Session* session : sessions_.items()) close(*session, reason, now);
}

void Route::evict_from(size_t worker, Instant now) {
  if (worker == worker_.index) return close_evicted(now);
  worker_.shared.wake(worker);
}

void Route::close_evicted(Instant now) {
  while (Session* session = plan_.shared->admission.next_evicted(worker_.index)) {
    evicted_.remember(session->path(), session->frames());
    close(*session, metrics::CloseReason::evicted, now);
  }
}

void Route::export_sessions(std::vector<SavedSession>& sessions,
                            std::vector<net::Descriptor>& sockets, Instant now) {
  close_evicted(now);
  for (Session* session : sessions_.items()) {
    session->hurry(now);
    sessions.push_back(session->save(now));
    sockets.push_back(session->release_socket());
    sessions.back().socket = net::socket_inode(sockets.back().get());
    metrics_->sessions.add(-1);
    sessions_.extract(*session);
  }
}

bool Route::import_session(const SavedSession& saved, net::Descriptor socket, Instant now) {
  if (find(saved.path) != nullptr || !settings().admits(saved.path.client.ip)) return false;
  const net::Ip& client = saved.origin.source.ip;
  const std::optional<config::Cidr>& range = settings().upstream_source;
  SourcePool::Lease source =
      range && saved.has_source
          ? worker_.shared.sources.lease(*range, client, net::local_address(socket.get()).ip)
          : SourcePool::Lease();
  std::unique_ptr<Session> session =
      revive({saved.path,
              saved.origin,
              plan_.shared->admission.readmit(client, worker_.index),
              {std::move(socket), saved.upstream, std::move(source), saved.upstream_answered}},
             saved, now);
  if (!session) return false;
  session->resume(saved, now);
  session->schedule();
  sessions_.insert(std::move(session));
  metrics_->sessions.add(1);
  return true;
}

}  // namespace snaprelay::relay
