#include "service/restart/handover.hpp"

#include <algorithm>
#include <utility>

#include "log/log.hpp"
#include "net/socket.hpp"

namespace snaprelay::service {

Sockets by_inode(std::vector<net::Descriptor> descriptors) {
  Sockets sockets(descriptors.size());
  for (net::Descriptor& socket : descriptors) {
    if (const uint64_t inode = net::socket_inode(socket.get())) sockets[inode] = std::move(socket);
  }
  return sockets;
}

Handover to_handover(std::vector<relay::ExportedRoute> routes) {
  Handover handover;
  std::vector<SavedRoute> saved;
  saved.reserve(routes.size());
  for (relay::ExportedRoute& route : routes) {
    for (size_t i = 0; i < route.sessions.size(); ++i) {
      handover.sockets[route.sessions[i].socket] = std::move(route.session_sockets[i]);
    }
    saved.push_back({route.name, route.mode, route.listen, {}, std::move(route.sessions)});
    for (net::Descriptor& socket : route.listeners) {
      saved.back().listeners.push_back(net::socket_inode(socket.get()));
      handover.sockets[saved.back().listeners.back()] = std::move(socket);
    }
  }
  handover.state = write_state(saved);
  return handover;
}

std::vector<SavedRoute> read_routes(Bytes state) {
  std::string fault;
  if (std::optional<std::vector<SavedRoute>> saved = read_state(state, fault)) {
    return std::move(*saved);
  }
  log::warning("starting without the previous process's sessions, whose state is no use: {}",
               fault);
  return {};
}

void close_unusable_sockets(Sockets& sockets, const std::vector<SavedRoute>& saved) {
  Sockets all = std::exchange(sockets, Sockets(sockets.size()));
  const auto is_present = [&all](uint64_t inode) { return all.contains(inode); };
  const auto keep = [&](uint64_t inode) { sockets.insert(all.extract(inode)); };
  for (const SavedRoute& route : saved) {
    if (!std::ranges::all_of(route.listeners, is_present)) continue;
    for (const uint64_t inode : route.listeners) keep(inode);
    for (const relay::SavedSession& session : route.sessions) keep(session.socket);
  }
}

std::vector<relay::ExportedRoute> from_handover(Sockets sockets, std::vector<SavedRoute> saved) {
  std::vector<relay::ExportedRoute> routes;
  for (SavedRoute& from : saved) {
    relay::ExportedRoute route{from.name, from.mode, from.listen, {}, std::move(from.sessions)};
    for (const uint64_t inode : from.listeners) {
      route.listeners.push_back(std::move(sockets[inode]));
    }
    for (const relay::SavedSession& session : route.sessions) {
      route.session_sockets.push_back(std::move(sockets[session.socket]));
    }
    routes.push_back(std::move(route));
  }
  return routes;
}

}  // namespace snaprelay::service
