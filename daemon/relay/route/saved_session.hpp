#pragma once

#include "base/time.hpp"
#include "link/types.hpp"
#include "net/proxy_header.hpp"

namespace snaprelay::relay {

/// What a session needs, besides its socket, to go on in another process. A new field also goes at
/// the end of the session's record in service/restart/state_format.cpp.
struct SavedSession {
  uint64_t socket = 0;
  net::Path path;
  net::Origin origin;
  net::Address upstream;
  bool upstream_answered = false;
  /// It has an address of its own from `upstream_source`.
  bool has_source = false;
  uint64_t frames = 0;
  Duration age{};
  Duration idle{};
  link::ConnectionId connection_id = 0;
  /// From link::Endpoint::save(); empty on a forward route.
  Buffer link;
  /// Those of the socket's drops that have been counted. Release 0.1.0 does not say.
  std::optional<uint32_t> overflows;

  bool operator==(const SavedSession&) const = default;
};

}  // namespace snaprelay::relay
