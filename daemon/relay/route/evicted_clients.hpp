#pragma once

#include <utility>
#include <vector>

#include "net/address.hpp"

namespace snaprelay::relay {

/// Remembers, for a moment, how many frames an evicted session had carried. A client that comes
/// back goes on counting from there, so that newcomers at a full route cannot evict one another for
/// ever, and a player can settle in the middle of a flood. A later eviction may overwrite an entry.
class EvictedClients {
 public:
  void remember(const net::Path& path, uint64_t frames) {
    slots_.resize(kSlots);
    const size_t hash = hash_(path);
    slots_[hash % kSlots] = {tag_of(hash), static_cast<uint32_t>(frames)};
  }

  /// 0 for a stranger. Forgets the client.
  uint64_t recall(const net::Path& path) {
    if (slots_.empty()) return 0;
    const size_t hash = hash_(path);
    Slot& slot = slots_[hash % kSlots];
    return slot.tag == tag_of(hash) ? std::exchange(slot.frames, 0) : 0;
  }

 private:
  static constexpr size_t kSlots = 8192;

  struct Slot {
    uint32_t tag = 0;
    uint32_t frames = 0;
  };

  static uint32_t tag_of(size_t hash) { return static_cast<uint32_t>(hash / kSlots); }

  net::SecretHash hash_;
  std::vector<Slot> slots_;
};

}  // namespace snaprelay::relay
