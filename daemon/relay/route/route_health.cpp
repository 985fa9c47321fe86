#include "relay/route/route_health.hpp"

namespace snaprelay::relay {
namespace {

std::optional<metrics::RefusedFor> credential_in(link::Refusal refusal) {
  switch (refusal) {
    case link::Refusal::version:
      return metrics::RefusedFor::version;
    case link::Refusal::key_required:
    case link::Refusal::no_key:
    case link::Refusal::wrong_key:
      return metrics::RefusedFor::key;
    case link::Refusal::token_required:
    case link::Refusal::token_invalid:
    case link::Refusal::token_expired:
      return metrics::RefusedFor::token;
    default:
      return std::nullopt;
  }
}

}  // namespace

void report_server_answer(RouteContext& route, const Address& server, Instant now) {
  if (route.plan().shared->servers.report_answer(server) &&
      route.log().allows(RouteLog::upstreams, now)) {
    route.log().print(log::Level::info, "game server {} is back", server.text());
  }
}

void count_refused_handshake(RouteContext& route, const Ip& client, link::Refusal refusal,
                             Instant now) {
  const std::optional<metrics::RefusedFor> credential = credential_in(refusal);
  if (!credential) return;
  route.metrics().handshakes_refused[static_cast<size_t>(*credential)].add();
  route.plan().shared->refused.add(client, now);
}

void publish_route_health(RouteContext& route, Instant now) {
  SharedRouteState& shared = *route.plan().shared;
  ServerWatch::State state = shared.servers.poll(now);
  for (const metrics::FailedUpstream& server : state.newly_failed) {
    if (!route.log().allows(RouteLog::upstreams, now)) continue;
    route.log().print(log::Level::warning, "game server {} {}", server.address,
                      server.failure == metrics::ServerFailure::down
                          ? "is down: it refuses players that it was serving"
                          : "is silent: its players are sending, and it sends nothing");
  }
  route.metrics().set_failed_upstreams(std::move(state.failed));
  route.metrics().refused_addresses.set(static_cast<int64_t>(shared.refused.count(now)));
}

}  // namespace snaprelay::relay
