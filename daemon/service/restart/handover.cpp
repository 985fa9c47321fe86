#include "service/restart/handover.hpp"

#include <map>

#include "log/log.hpp"
#include "net/socket.hpp"
#include "service/restart/state_format.hpp"

namespace snaprelay::service {

Handover to_handover(std::vector<relay::ExportedRoute> routes) {
  Handover handover;
  std::vector<SavedRoute> saved;
  saved.reserve(routes.size());
  for (relay::ExportedRoute& route : routes) {
    saved.push_back({route.name, route.mode, route.listen, {}, std::move(route.sessions)});
    for (net::Descriptor& socket : route.session_sockets) {
      handover.sockets.push_back(std::move(socket));
    }
  }
  for (size_t i = 0; i < routes.size(); ++i) {
    for (net::Descriptor& socket : routes[i].listeners) {
      saved[i].listeners.push_back(net::socket_inode(socket.get()));
      handover.sockets.push_back(std::move(socket));
    }
  }
  handover.state = write_state(saved);
  return handover;
}

std::vector<relay::ExportedRoute> from_handover(Handover handover) {
  if (handover.state.empty()) return {};
  std::string fault;
  std::optional<std::vector<SavedRoute>> saved = read_state(handover.state, fault);
  if (!saved) {
    log::warning("starting without the previous process's sessions, whose state is no use: {}",
                 fault);
    return {};
  }
  std::map<uint64_t, net::Descriptor> by_inode;
  for (net::Descriptor& socket : handover.sockets) {
    if (const uint64_t inode = net::socket_inode(socket.get())) by_inode[inode] = std::move(socket);
  }
  std::vector<relay::ExportedRoute> routes;
  for (SavedRoute& from : *saved) {
    relay::ExportedRoute route{from.name, from.mode, from.listen, {}, std::move(from.sessions)};
    for (const uint64_t inode : from.listeners) {
      route.listeners.push_back(std::move(by_inode[inode]));
    }
    for (const relay::SavedSession& session : route.sessions) {
      route.session_sockets.push_back(std::move(by_inode[session.socket]));
    }
    routes.push_back(std::move(route));
  }
  return routes;
}

}  // namespace snaprelay::service
