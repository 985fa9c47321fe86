#pragma once

#include "base/time.hpp"
#include "config/settings.hpp"
#include "net/proxy_header.hpp"

// What a restart carries over besides the sockets, which it names by inode.
//
// Routes and sessions are length-prefixed records. A later release may append fields to one, and
// an earlier release skips them; only a change that breaks this needs a new version.
namespace snaprelay::relay {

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

  bool operator==(const SavedSession&) const = default;
};

struct SavedRoute {
  std::string name;
  config::Mode mode = config::Mode::forward;
  /// As configured, so the port may be 0.
  net::Address listen;
  /// In the order of their SO_REUSEPORT group.
  std::vector<uint64_t> listeners;
  std::vector<SavedSession> sessions;

  bool operator==(const SavedRoute&) const = default;
};

Buffer write_state(const std::vector<SavedRoute>& routes);
/// Nothing, with the reason in `fault`, unless the bytes are a sound state. Any bytes are safe.
std::optional<std::vector<SavedRoute>> read_state(Bytes state, std::string& fault);

}  // namespace snaprelay::relay
