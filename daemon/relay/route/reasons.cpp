#include "relay/route/reasons.hpp"

#include "net/socket.hpp"
#include "relay/route/route_health.hpp"

namespace snaprelay::relay {
namespace {

bool is_about_keys(link::Refusal refusal) {
  return refusal == link::Refusal::wrong_key || refusal == link::Refusal::key_required ||
         refusal == link::Refusal::no_key;
}

}  // namespace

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
      return "the relay or this route is draining";
    case DropReason::kicked:
      return "it was kicked";
    case DropReason::bad_proxy_header:
      return "a listed balancer must send a sound PROXY v2 header in a flow's first datagram, and "
             "nobody else may send one";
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
      return "the route's settings now exclude it";
    case CloseReason::route_removed:
      return "the route was removed";
    case CloseReason::kicked:
      return "kicked";
    case CloseReason::drained:
      return "the route's drain has reached its deadline";
    case CloseReason::replaced:
      return "a newer session has replaced it";
    case CloseReason::unreachable:
      return "its token's server could not be dialled";
    case CloseReason::shutdown:
      break;
  }
  return "the relay is stopping";
}

bool is_worth_a_line(RouteContext& route, metrics::DropReason reason, Instant now) {
  if (reason != metrics::DropReason::no_descriptors)
    return route.log().allows(RouteLog::refusals, now);
  return !route.worker().shared.warned_of_descriptors.test_and_set();
}

void turn_away(RouteContext& route, const net::Path& path, metrics::DropReason reason, Instant now,
               int error) {
  route.metrics().drop(reason);
  if (!is_worth_a_line(route, reason, now)) return;
  route.log().print(log::Level::warning, "refused {}: {}{}", path.client.text(), explain(reason),
                    error == 0 ? "" : " (" + net::error_text(error) + ")");
}

void log_refused_handshake(RouteContext& route, const net::Path& path, link::Refusal refusal,
                           Instant now) {
  count_refused_handshake(route, path.client.ip, refusal, now);
  std::string detail;
  if (is_about_keys(refusal)) {
    if (route.worker().shared.warned_of_client_keys.test_and_set()) return;
    detail = "from now on only snaprelay_handshakes_refused_total counts these";
  } else if (!route.log().allows(RouteLog::refusals, now)) {
    return;
  } else if (refusal == link::Refusal::token_invalid) {
    detail = route.token_fault;
  }
  route.log().print(log::Level::warning, "refused {}: {}{}{}", path.client.text(),
                    link::describe(refusal), detail.empty() ? "" : "; ", detail);
}

void log_turned_away(RouteContext& route, const net::Path& path, link::Refusal refusal,
                     Instant now) {
  const bool is_news = is_about_keys(refusal)
                           ? !route.worker().shared.warned_of_own_key.test_and_set()
                           : route.log().allows(RouteLog::upstreams, now);
  if (!is_news) return;
  route.log().print(log::Level::warning, "the upstream turns {} away: {}", path.client.text(),
                    link::describe(refusal));
}

}  // namespace snaprelay::relay
