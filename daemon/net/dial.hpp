#pragma once

#include <optional>

#include "metrics/drop_reason.hpp"
#include "net/address.hpp"
#include "net/descriptor.hpp"

namespace snaprelay::net {

/// Left for scrapes, the admin socket and reloads when sessions have taken all the rest.
inline constexpr long kSpareDescriptors = 64;

struct Dialled {
  /// Connected to the upstream, or else empty for the reason below.
  Descriptor socket;
  metrics::DropReason failure{};
  int error = 0;
};

/// Opens a session's socket. The same `port_seed` gives the same source port whenever that is
/// free, so a game server still knows its players after a relay was killed.
Dialled dial(const Address& upstream, const std::optional<Ip>& source, uint64_t port_seed);

/// The address that a new socket would send from to reach the upstream; nothing if it has no route.
std::optional<Ip> source_towards(const Address& upstream);

/// 0 if this machine may send from the address, else the errno.
int check_source(const Ip& source);

}  // namespace snaprelay::net
