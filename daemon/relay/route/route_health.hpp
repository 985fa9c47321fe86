#pragma once

#include "relay/route/route_context.hpp"

// What the alerts on a route's game servers and keys go by.
namespace snaprelay::relay {

/// A datagram has come from this game server, which ends its failure if it had one.
void report_server_answer(RouteContext& route, const Address& server, Instant now);
void count_refused_handshake(RouteContext& route, const Ip& client, link::Refusal refusal,
                             Instant now);
/// Logs the servers that have just failed, and brings the metrics up to date.
void publish_route_health(RouteContext& route, Instant now);

}  // namespace snaprelay::relay
