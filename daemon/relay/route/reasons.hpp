#pragma once

#include "relay/route/route_context.hpp"

// Why a datagram is dropped, a client is refused or a session ends: as a metric, and in words.
namespace snaprelay::relay {

metrics::DropReason metric_for(session::DropReason reason);

/// For a reason to refuse a newcomer.
std::string_view explain(metrics::DropReason reason);
std::string_view explain(metrics::CloseReason reason);

/// Whether to log that a newcomer met this reason. Asking uses up an allowance.
bool is_worth_a_line(RouteContext& route, metrics::DropReason reason, Instant now);
/// Counts and logs that a client is refused. `error` is an errno, or 0.
void turn_away(RouteContext& route, const net::Path& path, metrics::DropReason reason, Instant now,
               int error = 0);
/// Counts and logs that a client's handshake is refused.
void log_refused_handshake(RouteContext& route, const net::Path& path, link::Refusal refusal,
                           Instant now);
/// Logs that a decode session's handshake is refused.
void log_turned_away(RouteContext& route, const net::Path& path, link::Refusal refusal,
                     Instant now);

}  // namespace snaprelay::relay
