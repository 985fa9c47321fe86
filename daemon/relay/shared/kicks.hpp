#pragma once

#include <map>
#include <mutex>
#include <string>

#include "address/ip.hpp"
#include "base/time.hpp"

namespace snaprelay::relay {

/// Who was kicked, and until when they are refused. Any thread may call it.
class Kicks {
 public:
  /// Port 0 stands for every port. A later call replaces an earlier one.
  void refuse(const Address& client, Instant until) {
    const std::lock_guard lock(mutex_);
    addresses_[client] = until;
  }
  void refuse(const std::string& player, Instant until) {
    const std::lock_guard lock(mutex_);
    players_[player] = until;
  }

  bool refuses(const Address& client, Instant now) const {
    const std::lock_guard lock(mutex_);
    return holds(addresses_, client, now) || holds(addresses_, Address{client.ip}, now);
  }
  bool refuses(const std::string& player, Instant now) const {
    const std::lock_guard lock(mutex_);
    return holds(players_, player, now);
  }

  void forget_expired(Instant now) {
    const std::lock_guard lock(mutex_);
    const auto expired = [now](const auto& entry) { return entry.second <= now; };
    std::erase_if(addresses_, expired);
    std::erase_if(players_, expired);
  }

 private:
  template <typename Key>
  static bool holds(const std::map<Key, Instant>& entries, const Key& key, Instant now) {
    const auto found = entries.find(key);
    return found != entries.end() && found->second > now;
  }

  mutable std::mutex mutex_;
  std::map<Address, Instant> addresses_;
  std::map<std::string, Instant> players_;
};

}  // namespace snaprelay::relay
