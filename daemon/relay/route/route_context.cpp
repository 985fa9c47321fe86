#include "relay/route/route_context.hpp"

#include "base/assert.hpp"
#include "base/hash.hpp"
#include "metrics/registry.hpp"
#include "net/socket.hpp"

namespace snaprelay::relay {
namespace {

/// Longer than balancers keep a silent flow, and room for those that opened no session.
constexpr Duration kShortestProxyFlow = std::chrono::minutes(5);
constexpr size_t kFewestProxyFlows = 4096;

session::Settings session_settings_of(const config::Route& route) {
  return {.link = route.link,
          .impairment = route.impairment.settings,
          .dejitter = route.dejitter,
          .idle_timeout = route.idle_timeout,
          .max_packets_per_second = route.max_packets_per_second,
          .delay_queue_bytes = route.delay_queue_bytes};
}

}  // namespace

RouteContext::RouteContext(WorkerContext& worker, Plan plan)
    : worker_(worker), plan_(std::move(plan)), session_settings_(session_settings_of(settings())) {
  to_clients_.aim(plan_.listener->socket(worker.index));
  set_up_share();
  attach_metrics();
}

RouteContext::~RouteContext() { worker_.loop.flush(); }

void RouteContext::apply(Plan plan) {
  SNAPRELAY_ASSERT(plan.shared == plan_.shared);
  worker_.loop.flush();
  plan_ = std::move(plan);
  session_settings_ = session_settings_of(settings());
  set_up_share();
  attach_metrics();
}

void RouteContext::set_up_share() {
  session_settings_.link.trials = trials_;
  log().rename(settings().name);
  log().renew_hints();
  share().proxy_flows.set_limits(std::max(2 * settings().max_sessions, kFewestProxyFlows),
                                 std::max(settings().idle_timeout, kShortestProxyFlow));
}

void RouteContext::attach_metrics() {
  const config::Route& route = settings();
  metrics_ = worker_.shared.registry.attach(route.name, name(route.mode), worker_.index);
  metrics_->max_sessions.set(static_cast<int64_t>(route.max_sessions));
  for (const Direction direction : kDirections) {
    metrics_->impairment_active[direction].set(route.impairment.settings.active(direction) ? 1 : 0);
  }
  metrics_->set_upstreams(upstreams().health(net::read_clock()));
  metrics_->set_facts_source([shared = plan_.shared] {
    return metrics::RouteFacts{shared->draining(), shared->admission.sessions_by_key()};
  });
  observer_.report_to(*metrics_);
  to_clients_.count_in(*metrics_);
  to_upstream_.count_in(*metrics_);
}

void RouteContext::send_to_client(const net::Outgoing& datagram, const net::Path& path) {
  to_clients_.add(datagram, &path);
  if (!std::exchange(awaits_flush_, true)) worker_.loop.flush_soon(*this);
}

void RouteContext::flush() {
  awaits_flush_ = false;
  to_clients_.send();
}

net::Dialled RouteContext::dial(const net::Address& client, const net::Address& upstream,
                                const SourcePool::Lease& source) const {
  if (upstream.port == 0) return {{}, metrics::DropReason::upstream_unreachable};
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

}  // namespace snaprelay::relay
