#pragma once

#include <map>
#include <mutex>
#include <string>
#include <variant>

#include "base/time.hpp"
#include "relay/shared/who.hpp"

namespace snaprelay::relay {

/// Who was kicked, and until when they are refused. Any thread may call it.
class Kicks {
 public:
  /// A player id, or a client's address, in which port 0 stands for every port.
  using Name = std::variant<std::string, Address>;

  /// Replaces an earlier kick of the same `who`, for all the names that that one found.
  void begin(const Who& who, Instant until, Instant now) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [now](const auto& entry) { return entry.second.until <= now; });
    for (auto& [name, entry] : entries_) {
      if (entry.who == who.text()) entry.until = until;
    }
    entries_[who.text()] = {who.text(), until};
    if (const std::optional<Address> address = who.address())
      entries_[*address] = {who.text(), until};
  }
  /// Adds another name of the same player.
  void add(const Name& name, const Who& who, Instant until) {
    const std::lock_guard lock(mutex_);
    entries_[name] = {who.text(), until};
  }

  bool refuses(const std::string& player, Instant now) const { return holds(player, now); }
  bool refuses(const Address& client, Instant now) const {
    return holds(client, now) || holds(Address{client.ip}, now);
  }

 private:
  struct Entry {
    std::string who;
    Instant until;
  };

  bool holds(const Name& name, Instant now) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    return found != entries_.end() && found->second.until > now;
  }

  mutable std::mutex mutex_;
  std::map<Name, Entry> entries_;
};

}  // namespace snaprelay::relay
