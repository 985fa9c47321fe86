#pragma once

#include "metrics/route_metrics.hpp"
#include "session/outcome.hpp"

// Counts what a call to a session returned in its route's metrics.
namespace snaprelay::relay {

void count_outcome(const session::Outcome& outcome, metrics::RouteMetrics& metrics);
/// For a coded session, besides.
void count_headers(const session::Outcome& outcome, bool ipv6, metrics::RouteMetrics& metrics);
/// For a plain client of an encode route, besides. Its bytes cross the wire as they are, so the
/// route's saving is that of all its players.
void count_plain_bytes(const session::Outcome& outcome, metrics::RouteMetrics& metrics);

}  // namespace snaprelay::relay
