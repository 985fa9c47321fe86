#pragma once

#include <mutex>
#include <set>

#include "address/ip.hpp"
#include "base/time.hpp"

namespace snaprelay::relay {

/// Counts the addresses whose handshakes a route has refused since a player last got in. One is a
/// player with a wrong key; many mean that the route's own is wrong. Any thread may call it.
class RefusedAddresses {
 public:
  static constexpr size_t kMaxCounted = 16;
  static constexpr Duration kRememberFor = std::chrono::minutes(10);

  void add(const Ip& client, Instant now) {
    const std::lock_guard lock(mutex_);
    if (addresses_.size() < kMaxCounted) addresses_.insert(client);
    latest_ = now;
  }
  void clear() {
    const std::lock_guard lock(mutex_);
    addresses_.clear();
  }
  size_t count(Instant now) {
    const std::lock_guard lock(mutex_);
    if (now >= latest_ + kRememberFor) addresses_.clear();
    return addresses_.size();
  }

 private:
  std::mutex mutex_;
  std::set<Ip> addresses_;
  Instant latest_{};
};

}  // namespace snaprelay::relay
