#pragma once

#include <unordered_map>

#include "relay/relay.hpp"
#include "service/restart/state_format.hpp"

namespace snaprelay::service {

/// The state knows each socket by its inode, which is the same in every process.
using Sockets = std::unordered_map<uint64_t, net::Descriptor>;
/// What is not a socket is closed.
Sockets by_inode(std::vector<net::Descriptor> descriptors);

/// A relay's routes in the form that can pass to another process: bytes and descriptors.
struct Handover {
  Sockets sockets;
  /// Versioned. It holds link keys and counters, and must be used at most once.
  Buffer state;
};

Handover to_handover(std::vector<relay::ExportedRoute> routes);
/// A damaged state is logged, and gives no routes.
std::vector<SavedRoute> read_routes(Bytes state);
/// Closes the sockets that no route can take over: those that none names, and what is left of a
/// group that has lost one. They would hold their ports against every start.
void close_unusable_sockets(Sockets& sockets, const std::vector<SavedRoute>& saved);
std::vector<relay::ExportedRoute> from_handover(Sockets sockets, std::vector<SavedRoute> saved);

}  // namespace snaprelay::service
