#include "relay/transfer.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "net/steering.hpp"

namespace snaprelay::relay {
namespace {

std::shared_ptr<net::Listener> rebuild_listener(ExportedRoute& route, size_t workers) {
  std::vector<net::Descriptor> group = std::move(route.listeners);
  // With one missing, the kernel has renumbered the rest.
  const auto missing = [](const net::Descriptor& socket) { return !socket; };
  if (group.empty() || std::any_of(group.begin(), group.end(), missing)) return nullptr;
  try {
    return std::make_shared<net::Listener>(route.listen, workers, std::move(group));
  } catch (const std::system_error& error) {
    log::warning("cannot take over the sockets on {}: {}", route.listen.text(), error.what());
    return nullptr;
  }
}

}  // namespace

std::vector<ExportedRoute> export_routes(const std::vector<Plan>& plans,
                                         std::span<const std::unique_ptr<Worker>> workers) {
  std::vector<ExportedRoute> routes;
  routes.reserve(plans.size());
  for (size_t i = 0; i < plans.size(); ++i) {
    const config::Route& settings = *plans[i].settings;
    routes.push_back(
        {settings.name, settings.mode, wanted_address(settings, plans[i].port_offset)});
    for (const auto& worker : workers) {
      worker->routes()[i]->export_sessions(routes[i].sessions, routes[i].session_sockets,
                                           net::read_clock());
    }
  }
  for (const auto& worker : workers) worker->flush();
  for (size_t i = 0; i < plans.size(); ++i) routes[i].listeners = plans[i].listener->release();
  return routes;
}

RouteImport::RouteImport(std::vector<ExportedRoute> routes, const config::Settings& settings,
                         size_t workers) {
  for (ExportedRoute& route : routes) {
    SNAPRELAY_ASSERT(route.sessions.size() == route.session_sockets.size());
    exported_sessions_ += route.sessions.size();
    const size_t former_workers = route.listeners.size();
    // Taken even if it is not wanted, and so closed before its port is bound in another way.
    const std::shared_ptr<net::Listener> listener = rebuild_listener(route, workers);
    const auto succeeds = [&route](const config::Route& candidate) {
      return takes_over(candidate, route.name, route.listen);
    };
    if (!listener || std::none_of(settings.routes.begin(), settings.routes.end(), succeeds)) {
      continue;
    }
    listeners_.push_back({route.name, route.listen, listener});
    wanted_.push_back({std::move(route), listener.get(), former_workers});
  }
}

size_t RouteImport::restore(const std::vector<Plan>& plans,
                            std::span<const std::unique_ptr<Worker>> workers) {
  size_t restored = 0;
  for (size_t i = 0; i < plans.size(); ++i) {
    for (auto& [exported, listener, former_workers] : wanted_) {
      if (listener != plans[i].listener.get() || exported.mode != plans[i].settings->mode) continue;
      if (former_workers != workers.size() && workers.size() > 1) {
        // These were steered among the old workers: each would open a second session elsewhere.
        workers[0]->routes()[i]->metrics().drop(metrics::DropReason::workers_changed,
                                                listener->discard_queued());
      }
      for (size_t k = 0; k < exported.sessions.size(); ++k) {
        const SavedSession& session = exported.sessions[k];
        net::Descriptor socket = std::move(exported.session_sockets[k]);
        const size_t worker =
            net::worker_for(session.path.remote, session.connection_id, workers.size());
        Route& route = *workers[worker]->routes()[i];
        if (socket && route.import_session(session, std::move(socket), net::read_clock())) {
          ++restored;
        }
      }
    }
  }
  if (exported_sessions_ > 0) {
    log::print(restored == exported_sessions_ ? log::Level::info : log::Level::warning,
               "took over {} of the previous process's {} sessions", restored, exported_sessions_);
  }
  return restored;
}

}  // namespace snaprelay::relay
