#include "relay/shared/plan.hpp"

#include <map>
#include <set>
#include <system_error>

#include "link/token.hpp"
#include "log/log.hpp"
#include "net/dial.hpp"
#include "net/socket.hpp"
#include "relay/shared/source_pool.hpp"

namespace snaprelay::relay {
namespace {

void check_source_range(const config::Route& route) {
  if (!route.upstream_source) return;
  const Cidr& range = *route.upstream_source;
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
  if (error == EMFILE) return "; each port needs a descriptor for each worker";
  for (const HeldListener& other : held) {
    if (error == EADDRINUSE && other.listener->address().port == wanted.port) {
      return fmt::format("; route {} has that port on {}, so this change needs a restart",
                         other.route, other.listener->address().text());
    }
  }
  return "";
}

/// Matches new routes with what exists already.
class Planner {
 public:
  Planner(size_t workers, std::span<const HeldListener> held, std::span<const Plan> running)
      : workers_(workers), held_(held) {
    for (const HeldListener& each : held) held_at_.emplace(each.wanted, &each);
    for (const Plan& plan : running) running_on_[plan.listener.get()] = &plan;
  }

  void add(const config::Route& route, std::vector<Plan>& plans) {
    check_source_range(route);
    const auto settings = std::make_shared<config::Route>(route);
    const size_t first = plans.size();
    for (size_t offset = 0; offset < count_ports(route); ++offset) {
      plans.push_back({settings, listener_for(route, offset), nullptr, offset});
    }
    const std::span own = std::span(plans).subspan(first);
    const Plan* former = claim_predecessor(route, own);
    const auto shared = former ? former->shared : std::make_shared<SharedRouteState>(workers_);
    for (Plan& plan : own) plan.shared = shared;
    // The same token keeps the ticket that it has earned.
    const auto token = former ? former->settings->link.token : nullptr;
    if (token && route.link.token && token->text() == route.link.token->text())
      settings->link.token = token;
  }

 private:
  std::shared_ptr<net::Listener> listener_for(const config::Route& route, size_t offset) {
    const net::Address wanted = wanted_address(route, offset);
    for (auto [at, end] = held_at_.equal_range(wanted); at != end; ++at) {
      const HeldListener& other = *at->second;
      if (!takes_over(route, other.route, other.wanted)) continue;
      const auto [user, is_free] = users_.emplace(other.listener.get(), route.name);
      if (is_free) return other.listener;
      throw config::Error(route.listen.position,
                          "route " + user->second + " already listens on " + wanted.text());
    }
    try {
      return std::make_shared<net::Listener>(wanted, workers_);
    } catch (const std::system_error& error) {
      throw config::Error(
          route.listen.position,
          fmt::format("route {} cannot listen on {}: {}{}", route.name, wanted.text(),
                      error.code().message(), listen_advice(wanted, error.code().value(), held_)));
    }
  }

  /// When ranges are split or joined, a running route can go on as only one of the new ones.
  const Plan* claim_predecessor(const config::Route& route, std::span<const Plan> own) {
    const Plan* best = nullptr;
    for (const Plan& plan : own) {
      const auto found = running_on_.find(plan.listener.get());
      if (found == running_on_.end()) continue;
      const Plan& other = *found->second;
      if (other.settings->mode != route.mode || claimed_.contains(other.shared.get())) continue;
      if (best == nullptr || other.settings->name == route.name) best = &other;
    }
    if (best != nullptr) claimed_.insert(best->shared.get());
    return best;
  }

  size_t workers_;
  std::span<const HeldListener> held_;
  std::multimap<net::Address, const HeldListener*> held_at_;
  std::map<const net::Listener*, const Plan*> running_on_;
  std::map<const net::Listener*, std::string> users_;
  std::set<const SharedRouteState*> claimed_;
};

}  // namespace

net::Address wanted_address(const config::Route& route, size_t port_offset) {
  return {route.listen.ips.at(0), route.listen.port_at(port_offset)};
}

size_t count_ports(const config::Route& route) {
  return route.listen.ips.empty() ? 0 : route.listen.port_count;
}

bool takes_over(const config::Route& route, std::string_view name, const net::Address& wanted) {
  return count_ports(route) > 0 && route.listen.has_port(wanted.port) &&
         route.listen.ips.front() == wanted.ip && (wanted.port != 0 || route.name == name);
}

std::vector<Plan> make_plans(const std::vector<config::Route>& routes, size_t workers,
                             std::span<const HeldListener> held, std::span<const Plan> running) {
  Planner planner(workers, held, running);
  std::vector<Plan> plans;
  for (const config::Route& route : routes) planner.add(route, plans);
  return plans;
}

size_t commit(const Plan& plan) {
  const config::Route& route = *plan.settings;
  if (plan.port_offset == 0) {
    plan.shared->admission.set_limits(route);
    plan.shared->upstreams.set(route);
    if (route.plain_clients && !route.secret_keys.empty()) {
      log::warning("route {}: it has a key, but its plain clients are not encrypted", route.name);
    }
  }
  // A plain client's bytes would be read as an id, and scatter it among the workers.
  const bool by_connection_id = route.mode == config::Mode::encode && !route.plain_clients;
  if (!plan.listener->steer(by_connection_id) && plan.port_offset == 0) {
    log::warning("route {}: cannot steer datagrams to workers ({}); set workers to 1", route.name,
                 net::error_text(errno));
  }
  return plan.listener->request_buffers(route.socket_buffer_bytes);
}

}  // namespace snaprelay::relay
