#include "service/restart/handover.hpp"

#include <algorithm>
#include <map>
#include <set>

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

void close_unusable_sockets(Handover& handover) {
  std::set<uint64_t> present;
  for (const net::Descriptor& socket : handover.sockets) {
    present.insert(net::socket_inode(socket.get()));
  }
  const auto is_present = [&present](uint64_t inode) { return present.contains(inode); };
  std::set<uint64_t> usable;
  std::string fault;
  for (const SavedRoute& route :
       read_state(handover.state, fault).value_or(std::vector<SavedRoute>())) {
    if (!std::ranges::all_of(route.listeners, is_present)) continue;
    usable.insert(route.listeners.begin(), route.listeners.end());
    for (const relay::SavedSession& session : route.sessions) usable.insert(session.socket);
  }
  std::erase_if(handover.sockets, [&usable](const net::Descriptor& socket) {
    return !usable.contains(net::socket_inode(socket.get()));
  });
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
