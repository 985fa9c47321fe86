#pragma once

#include "relay/relay.hpp"

namespace snaprelay::service {

/// A relay's routes in the form that can pass to another process: bytes and descriptors.
struct Handover {
  /// In any order: the state knows each socket by its inode.
  std::vector<net::Descriptor> sockets;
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
