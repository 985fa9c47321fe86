#pragma once

#include <atomic>
#include <span>

#include "net/listener.hpp"
#include "relay/shared/admission.hpp"
#include "relay/shared/link_directory.hpp"
#include "relay/shared/refused_addresses.hpp"
#include "relay/shared/server_watch.hpp"
#include "relay/shared/upstream_pool.hpp"
#include "relay/shared/worker_share.hpp"

namespace snaprelay::relay {

/// What a route's workers share, for as long as it keeps its sessions.
struct SharedRouteState {
  explicit SharedRouteState(size_t workers) : admission(workers), per_worker(workers) {}

  Admission admission;
  UpstreamPool upstreams;
  ServerWatch servers;
  RefusedAddresses refused;
  LinkDirectories links;
  std::vector<WorkerShare> per_worker;
  /// When a drain of this route alone ends its sessions; kNever if there is none.
  std::atomic<Instant> drain_deadline{kNever};

  bool draining() const { return drain_deadline.load() != kNever; }
};

/// All that a worker needs to serve one port of a route.
struct Plan {
  std::shared_ptr<const config::Route> settings;
  std::shared_ptr<net::Listener> listener;
  std::shared_ptr<SharedRouteState> shared;
  /// Its place in the route's range. What is done once for a route is done at 0.
  size_t port_offset = 0;
};

/// A listener that exists already, and the route that had it.
struct HeldListener {
  std::string route;
  /// As configured, so the port may be 0.
  net::Address wanted;
  std::shared_ptr<net::Listener> listener;
};

/// The route's `listen` must have resolved.
net::Address wanted_address(const config::Route& route, size_t port_offset);
/// The number of ports that it can listen on: 0 while its `listen` has not resolved.
size_t count_ports(const config::Route& route);

/// Whether the route listens where the named one did.
bool takes_over(const config::Route& route, std::string_view name, const net::Address& wanted);

/// Does all that can fail, and changes nothing that is running. A route keeps the held listeners of
/// its ports and, if its mode is the same too, the shared state of their plans in `running`. Throws
/// config::Error.
std::vector<Plan> make_plans(const std::vector<config::Route>& routes, size_t workers,
                             std::span<const HeldListener> held, std::span<const Plan> running);

/// Applies the parts of a plan that belong to no worker. Returns the size of its receive buffer.
size_t commit(const Plan& plan);

}  // namespace snaprelay::relay
