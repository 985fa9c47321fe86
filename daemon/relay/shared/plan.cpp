#include "relay/shared/plan.hpp"

#include <system_error>

#include "log/log.hpp"
#include "net/dial.hpp"
#include "net/socket.hpp"
#include "relay/shared/source_pool.hpp"

namespace snaprelay::relay {
namespace {

void check_source_range(const config::Route& route) {
  if (!route.upstream_source) return;
  const config::Cidr& range = *route.upstream_source;
  SourcePool trial;
  if (const int error = net::check_source(*trial.lease(range, {}).source()); error != 0) {
    throw config::Error(route.upstream_source_position,
                        fmt::format("cannot send from {0}: {1}; use a range within 127.0.0.0/8, or "
                                    "run: ip route add local {0} dev lo",
                                    range.text(), net::error_text(error)));
  }
}

std::string listen_advice(const net::Address& wanted, int error,
                          std::span<const HeldListener> held) {
  if (error == EACCES) return "; ports below 1024 need CAP_NET_BIND_SERVICE";
  if (error == EADDRNOTAVAIL) return "; this machine does not have that address";
  for (const HeldListener& other : held) {
    if (error == EADDRINUSE && other.listener->address().port == wanted.port) {
      return fmt::format("; route {} has that port on {}, so this change needs a restart",
                         other.route, other.listener->address().text());
    }
  }
  return "";
}

std::shared_ptr<net::Listener> listener_for(const config::Route& route, size_t workers,
                                            std::span<const HeldListener> held) {
  const net::Address wanted = wanted_address(route);
  for (const HeldListener& other : held) {
    if (takes_over(route, other.route, other.wanted)) return other.listener;
  }
  try {
    return std::make_shared<net::Listener>(wanted, workers);
  } catch (const std::system_error& error) {
    throw config::Error(
        route.listen.position,
        fmt::format("route {} cannot listen on {}: {}{}", route.name, wanted.text(),
                    error.code().message(), listen_advice(wanted, error.code().value(), held)));
  }
}

std::shared_ptr<SharedRouteState> shared_state_for(const Plan& plan, size_t workers,
                                                   std::span<const Plan> running) {
  for (const Plan& other : running) {
    if (other.listener == plan.listener && other.settings->mode == plan.settings->mode) {
      return other.shared;
    }
  }
  return std::make_shared<SharedRouteState>(workers);
}

}  // namespace

net::Address wanted_address(const config::Route& route) {
  return {route.listen.ips.at(0), route.listen.port};
}

bool takes_over(const config::Route& route, std::string_view name, const net::Address& wanted) {
  return wanted_address(route) == wanted && (wanted.port != 0 || route.name == name);
}

std::vector<Plan> make_plans(const config::Settings& settings, size_t workers,
                             std::span<const HeldListener> held, std::span<const Plan> running) {
  std::vector<Plan> plans;
  for (const config::Route& route : settings.routes) {
    check_source_range(route);
    Plan plan{std::make_shared<config::Route>(route), listener_for(route, workers, held)};
    for (const Plan& earlier : plans) {
      if (earlier.listener != plan.listener) continue;
      throw config::Error(route.listen.position, "route " + earlier.settings->name +
                                                     " already listens on " + route.listen.text());
    }
    plan.shared = shared_state_for(plan, workers, running);
    plans.push_back(std::move(plan));
  }
  return plans;
}

void commit(const Plan& plan) {
  const config::Route& route = *plan.settings;
  plan.shared->admission.set_limits(route);
  plan.shared->upstreams.set(route);
  if (!plan.listener->steer(route.mode == config::Mode::encode)) {
    log::warning("route {}: cannot steer datagrams to workers ({}); set workers to 1", route.name,
                 net::error_text(errno));
  }
  if (const size_t granted = plan.listener->request_buffers(route.socket_buffer_bytes);
      granted < route.socket_buffer_bytes) {
    log::warning(
        "route {}: the receive buffer is {} KiB rather than {} KiB, so bursts may be dropped; run: "
        "sysctl net.core.rmem_max={} net.core.wmem_max={}",
        route.name, granted >> 10, route.socket_buffer_bytes >> 10, route.socket_buffer_bytes,
        route.socket_buffer_bytes);
  }
}

}  // namespace snaprelay::relay
