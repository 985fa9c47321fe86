#include "relay/route/reasons.hpp"

#include "net/socket.hpp"
#include "relay/route/route_health.hpp"

namespace snaprelay::relay {

metrics::DropReason metric_for(session::DropReason reason) {
  using Own = session::DropReason;
  using metrics::DropReason;
  switch (reason) {
    case Own::packet_rate:
      return DropReason::packet_rate;
    case Own::work_limit:
      return DropReason::work_limit;
    case Own::overload:
      return DropReason::overload;
    case Own::impairment:
      return DropReason::impairment;
    case Own::delay_queue_full:
      return DropReason::delay_queue_full;
    case Own::dejitter_queue_full:
      return DropReason::dejitter_queue_full;
    case Own::session_closed:
      break;
  }
  return DropReason::session_closed;
}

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

void turn_away(RouteContext& route, const net::Path& path, metrics::DropReason reason, Instant now,
               int error) {
  route.metrics().drop(reason);
  if (!route.log().allows(RouteLog::refusals, now)) return;
  route.log().print(log::Level::warning, "refused {}: {}{}", path.client.text(), explain(reason),
                    error == 0 ? "" : " (" + net::error_text(error) + ")");
}

void log_refused_handshake(RouteContext& route, const net::Path& path, link::Refusal refusal,
                           Instant now) {
  count_refused_handshake(route, path.client.ip, refusal, now);
  if (!route.log().allows(RouteLog::refusals, now)) return;
  route.log().print(log::Level::warning, "refused {}: {}", path.client.text(),
                    link::describe(refusal));
}

}  // namespace snaprelay::relay
