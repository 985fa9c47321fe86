#pragma once

#include "config/settings.hpp"
#include "net/address.hpp"

namespace snaprelay::relay {

struct SessionInfo {
  std::string route;
  config::Mode mode = config::Mode::forward;
  size_t worker = 0;
  /// Behind a balancer, the address in its PROXY header.
  net::Address client;
  /// The address from which the upstream sees this client.
  net::Address source;
  net::Address upstream;
  Duration age{};
  Duration idle{};
  /// "forwarding", "plain" for an encode route's plain client, or the link's "connecting",
  /// "connected", "silent" or "closed".
  std::string_view status;
  bool encrypted = false;
  bool impaired = false;
  /// "Sent" is towards the client, except on a decode route. A forward session fills in only
  /// `jitter`, `drops` and the counts of frames sent and received and of their bytes.
  link::Stats stats;
  /// References, fragments and delay queues.
  size_t memory_bytes = 0;
  Duration dejitter_delay{};
  /// From the token; empty without one. It is the matchmaker's text, so show it with printable().
  std::string player;
  /// As link::Endpoint::key_id().
  uint32_t key_id = 0;
  /// The upstream has refused a datagram since it last sent one.
  bool upstream_refusing = false;
};

}  // namespace snaprelay::relay
