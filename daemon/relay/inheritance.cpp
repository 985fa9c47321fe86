#include "relay/inheritance.hpp"

#include "net/steering.hpp"

namespace snaprelay::relay {

Handover bequeath(const std::vector<Plan>& plans,
                  std::span<const std::unique_ptr<Worker>> workers) {
  Handover handover;
  std::vector<SavedRoute> routes;
  routes.reserve(plans.size());
  for (size_t i = 0; i < plans.size(); ++i) {
    const config::Route& settings = *plans[i].settings;
    routes.push_back({settings.name, settings.mode, wanted_address(settings)});
    for (const auto& worker : workers) {
      worker->routes()[i]->export_sessions(routes[i].sessions, handover.sockets, net::read_clock());
    }
  }
  for (const auto& worker : workers) worker->apply({}, metrics::CloseReason::shutdown);
  for (size_t i = 0; i < plans.size(); ++i) {
    for (net::Descriptor& socket : plans[i].listener->release()) {
      routes[i].listeners.push_back(net::socket_inode(socket.get()));
      handover.sockets.push_back(std::move(socket));
    }
  }
  handover.state = write_state(routes);
  return handover;
}

Inheritance::Inheritance(Handover handover, const config::Settings& settings, size_t workers) {
  if (handover.state.empty()) return;
  std::string fault;
  std::optional<std::vector<SavedRoute>> saved = read_state(handover.state, fault);
  if (!saved) {
    log::warning("starting without the previous process's sessions, whose state is no use: {}",
                 fault);
    return;
  }
  for (net::Descriptor& socket : handover.sockets) {
    if (const uint64_t inode = net::socket_inode(socket.get())) sockets_[inode] = std::move(socket);
  }
  for (SavedRoute& route : *saved) {
    saved_sessions_ += route.sessions.size();
    // Taken even if it is not wanted, and so closed before its port is bound in another way.
    std::shared_ptr<net::Listener> listener = take_listener(route, workers);
    const auto heir = [&route](const config::Route& candidate) {
      return takes_over(candidate, route.name, route.listen);
    };
    if (!listener || std::none_of(settings.routes.begin(), settings.routes.end(), heir)) continue;
    listeners_.push_back({route.name, route.listen, std::move(listener)});
    routes_.push_back(std::move(route));
  }
}

net::Descriptor Inheritance::take(uint64_t inode) {
  auto entry = sockets_.extract(inode);
  return entry ? std::move(entry.mapped()) : net::Descriptor();
}

std::shared_ptr<net::Listener> Inheritance::take_listener(const SavedRoute& route, size_t workers) {
  std::vector<net::Descriptor> group;
  group.reserve(route.listeners.size());
  for (const uint64_t inode : route.listeners) group.push_back(take(inode));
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

size_t Inheritance::restore(const std::vector<Plan>& plans,
                            std::span<const std::unique_ptr<Worker>> workers) {
  size_t restored = 0;
  for (size_t i = 0; i < plans.size(); ++i) {
    for (size_t k = 0; k < routes_.size(); ++k) {
      if (listeners_[k].listener != plans[i].listener) continue;
      if (routes_[k].mode != plans[i].settings->mode) continue;
      if (routes_[k].listeners.size() != workers.size() && workers.size() > 1) {
        // These were steered among the old workers: each would open a second session elsewhere.
        workers[0]->routes()[i]->metrics().drop(metrics::DropReason::workers_changed,
                                                plans[i].listener->discard_queued());
      }
      for (const SavedSession& session : routes_[k].sessions) {
        net::Descriptor socket = take(session.socket);
        const size_t worker =
            net::worker_for(session.path.remote, session.connection_id, workers.size());
        Route& route = *workers[worker]->routes()[i];
        if (socket && route.import_session(session, std::move(socket), net::read_clock()))
          ++restored;
      }
    }
  }
  if (saved_sessions_ > 0) {
    log::print(restored == saved_sessions_ ? log::Level::info : log::Level::warning,
               "took over {} of the previous process's {} sessions", restored, saved_sessions_);
  }
  return restored;
}

}  // namespace snaprelay::relay
