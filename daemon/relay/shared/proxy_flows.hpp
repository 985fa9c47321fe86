#pragma once

#include <list>
#include <unordered_map>

#include "base/time.hpp"
#include "net/proxy_header.hpp"

namespace snaprelay::relay {

/// Whom a balancer last named on each of its flows, for those that send a PROXY header in a flow's
/// first datagram only. A flow outlives its sessions, since the balancer does not know of them.
class ProxyFlows {
 public:
  /// A flow that is silent for `timeout` is forgotten, and so is the quietest beyond `capacity`.
  void set_limits(size_t capacity, Duration timeout) {
    capacity_ = capacity;
    timeout_ = timeout;
  }

  /// A flow is told by the path's `remote` and `local`, and by the port that it came to.
  void remember(const net::Path& path, uint32_t listen_port, const net::Origin& origin,
                Instant now);
  /// Null for an unknown flow. Valid until the next call.
  const net::Origin* recall(const net::Path& path, uint32_t listen_port, Instant now);

 private:
  struct Flow {
    net::Path key;
    net::Origin origin;
    Instant used_at;
  };

  Flow* touch(const net::Path& key, Instant now);
  void forget_quietest();

  size_t capacity_ = 1;
  Duration timeout_{};
  /// The quietest first.
  std::list<Flow> flows_;
  std::unordered_map<net::Path, std::list<Flow>::iterator, net::SecretHash> by_key_;
};

}  // namespace snaprelay::relay
