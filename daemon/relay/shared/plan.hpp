#pragma once

#include <span>

#include "net/listener.hpp"
#include "relay/shared/admission.hpp"
#include "relay/shared/refused_addresses.hpp"
#include "relay/shared/server_watch.hpp"
#include "relay/shared/upstream_pool.hpp"

namespace snaprelay::relay {

/// What a route's workers share, for as long as it keeps its sessions.
struct SharedRouteState {
  explicit SharedRouteState(size_t workers) : admission(workers) {}

  Admission admission;
  UpstreamPool upstreams;
  ServerWatch servers;
  RefusedAddresses refused;
};

/// All that a worker needs to serve a route.
struct Plan {
  std::shared_ptr<const config::Route> settings;
  std::shared_ptr<net::Listener> listener;
  std::shared_ptr<SharedRouteState> shared;
};

/// A listener that exists already, and the route that had it.
struct HeldListener {
  std::string route;
  /// As configured, so the port may be 0.
  net::Address wanted;
  std::shared_ptr<net::Listener> listener;
};

net::Address wanted_address(const config::Route& route);

/// Whether the route listens where the named one did.
bool takes_over(const config::Route& route, std::string_view name, const net::Address& wanted);

/// Does all that can fail, and changes nothing that is running. A route keeps a held listener and,
/// if its mode is the same too, the shared state of the plan in `running`. Throws config::Error.
std::vector<Plan> make_plans(const config::Settings& settings, size_t workers,
                             std::span<const HeldListener> held, std::span<const Plan> running);

/// Applies the parts of a plan that belong to no worker.
void commit(const Plan& plan);

}  // namespace snaprelay::relay
