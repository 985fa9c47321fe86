#pragma once

#include "relay/route/route_context.hpp"

namespace snaprelay::relay {

/// Tells the operator what a link has just found out about the path to its peer.
inline void log_path_limits(RouteContext& route, const net::Address& peer,
                            const session::Outcome& outcome, const link::Stats& stats,
                            Instant now) {
  RouteLog& route_log = route.log();
  if (outcome.path_mtu_changed && route_log.allows(RouteLog::paths, now)) {
    // Tunnels and DSL lines take a few bytes off as a matter of course.
    const bool narrow = stats.path_mtu != 0 && stats.path_mtu < link::kBaseMtu;
    route_log.print(narrow ? log::Level::warning : log::Level::info,
                    "the path to {} {}; the link's MTU is now {} bytes", peer.text(),
                    stats.path_mtu != 0 ? "drops larger packets" : "carries full packets again",
                    stats.mtu);
  }
  if (outcome.line_filled && route_log.allows(RouteLog::paths, now)) {
    route_log.print(
        log::Level::info,
        "the line to {} is full at about {} kbit/s; frames that do not fit are left out",
        peer.text(), stats.send_limit_bytes_per_second * 8 / 1000);
  }
}

}  // namespace snaprelay::relay
