#pragma once

#include <unordered_map>

#include "relay/relay.hpp"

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
/// Closes the listeners that no route can take over: all sockets if the state cannot be read, and
/// what is left of a group that has lost one. They would hold their ports against every start.
void close_unusable_sockets(Handover& handover);
/// Sockets that the state does not name are closed. A damaged state is logged, and gives no routes.
std::vector<relay::ExportedRoute> from_handover(Handover handover);

}  // namespace snaprelay::service
