#pragma once

#include "config/settings.hpp"
#include "relay/route/saved_session.hpp"

// What a restart carries over besides the sockets, which it names by inode.
//
// Routes and sessions are length-prefixed records. A later release may append fields to one, and
// an earlier release skips them; only a change that breaks this needs a new version.
namespace snaprelay::service {

struct SavedRoute {
  std::string name;
  config::Mode mode = config::Mode::forward;
  /// As configured, so the port may be 0.
  net::Address listen;
  /// In the order of their SO_REUSEPORT group.
  std::vector<uint64_t> listeners;
  std::vector<relay::SavedSession> sessions;

  bool operator==(const SavedRoute&) const = default;
};

Buffer write_state(const std::vector<SavedRoute>& routes);
/// Nothing, with the reason in `fault`, unless the bytes are a sound state. Any bytes are safe.
std::optional<std::vector<SavedRoute>> read_state(Bytes state, std::string& fault);

}  // namespace snaprelay::service
