#include "relay/route/intake.hpp"

#include "relay/route/reasons.hpp"

namespace snaprelay::relay {

bool Intake::admits(const net::Path& path, Instant now) {
  if (route_.settings().admits(path.client.ip)) return true;
  turn_away(route_, path, metrics::DropReason::denied, now);
  return false;
}

std::optional<link::Refusal> Intake::bars(const net::Path& path, Instant now) {
  const bool draining = route_.draining();
  if (!draining && !route_.worker().shared.kicks.refuses(path.client, now)) return std::nullopt;
  turn_away(route_, path, draining ? metrics::DropReason::draining : metrics::DropReason::kicked,
            now);
  return draining ? link::Refusal::draining : link::Refusal::kicked;
}

std::optional<Opening> Intake::reserve(const Arrival& arrival, Instant now) {
  const auto refuse = [&](metrics::DropReason reason, int error = 0) {
    turn_away(route_, arrival.path, reason, now, error);
    return std::nullopt;
  };
  WorkerContext& worker = route_.worker();
  if (bars(arrival.path, now)) return std::nullopt;
  const net::Address& client = arrival.path.client;
  Admission::Decision decision = route_.admission().admit(client.ip, worker.index, now);
  if (!decision.slot) return refuse(decision.refusal);
  if (decision.evicted_from) evict_from(*decision.evicted_from, now);

  const auto& range = route_.settings().upstream_source;
  SourcePool::Lease source =
      range ? worker.shared.sources.lease(*range, client.ip) : SourcePool::Lease();
  net::Address upstream;
  net::Dialled dialled;
  if (!route_.settings().tokens) {
    upstream = route_.choose_upstream(client, now);
    if (upstream.port == 0) return refuse(metrics::DropReason::upstream_unreachable);
    dialled = route_.dial(client, upstream, source);
    if (!dialled.socket)
      dialled = dial_again(dialled, decision.slot, client, upstream, source, now);
    if (!dialled.socket) return refuse(dialled.failure, dialled.error);
  }

  net::Address destination = route_.plan().listener->address();
  if (arrival.path.local != net::Ip{}) destination.ip = arrival.path.local;
  return Opening{arrival.path,
                 {client, arrival.destination.value_or(destination)},
                 std::move(decision.slot),
                 {std::move(dialled.socket), upstream, std::move(source)}};
}

// With another upstream, or with what an unsettled session gives up.
net::Dialled Intake::dial_again(const net::Dialled& failed, const Admission::Slot& slot,
                                const net::Address& client, net::Address& upstream,
                                const SourcePool::Lease& source, Instant now) {
  using metrics::DropReason;
  if (failed.failure == DropReason::upstream_unreachable || failed.failure == DropReason::loop) {
    route_.upstreams().report_refusal(upstream, now);
    upstream = route_.choose_upstream(client, now);
  } else if (const std::optional<size_t> worker = route_.admission().evict_for(slot)) {
    if (is_worth_a_line(route_, failed.failure, now)) {
      route_.log().print(log::Level::warning, "evicting a session for {}: {}", client.text(),
                         explain(failed.failure));
    }
    evict_from(*worker, now);
  }
  return route_.dial(client, upstream, source);
}

void Intake::evict_from(size_t worker, Instant now) {
  if (worker == route_.worker().index) return close_evicted_(now);
  route_.worker().shared.wake(worker);
}

Opening Intake::reclaim(const SavedSession& saved, net::Descriptor socket) {
  WorkerContext& worker = route_.worker();
  const net::Ip& client = saved.origin.source.ip;
  const auto& range = route_.settings().upstream_source;
  SourcePool::Lease source =
      range && saved.has_source
          ? worker.shared.sources.lease(*range, client, net::local_address(socket.get()).ip)
          : SourcePool::Lease();
  return {saved.path,
          saved.origin,
          route_.admission().readmit(client, worker.index),
          {std::move(socket), saved.upstream, std::move(source), saved.upstream_answered, true,
           saved.overflows}};
}

}  // namespace snaprelay::relay
