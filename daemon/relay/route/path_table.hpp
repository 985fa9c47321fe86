#pragma once

#include <memory>
#include <vector>

#include "base/assert.hpp"
#include "net/address.hpp"

namespace snaprelay::relay {

/// Owns items and finds them by their path(), which must not change while they are in it. Open
/// addressing makes a lookup one cache miss, where std::unordered_map has three.
template <typename Item>
class PathTable {
 public:
  Item* find(const net::Path& path) const { return slots_[position_of(path)].item.get(); }

  /// Nearly always what find() gives, without touching the item.
  Item* guess(const net::Path& path) const {
    return slots_[search(path, [](const Item&) { return true; })].item.get();
  }

  /// No other item may have its path.
  void insert(std::unique_ptr<Item> item) {
    if (2 * ++size_ > slots_.size()) grow();
    const size_t hash = hash_(item->path());
    place({hash, std::move(item)});
  }

  /// The item must be there.
  std::unique_ptr<Item> extract(const Item& item) {
    size_t hole = position_of(item.path());
    std::unique_ptr<Item> taken = std::move(slots_[hole].item);
    SNAPRELAY_ASSERT(taken.get() == &item);
    --size_;
    // Those that were placed past the hole move up, so that no search ends early.
    for (size_t next = wrap(hole + 1); slots_[next].item; next = wrap(next + 1)) {
      if (wrap(next - slots_[next].hash) < wrap(next - hole)) continue;
      slots_[hole] = std::move(slots_[next]);
      hole = next;
    }
    return taken;
  }

  size_t size() const { return size_; }

  /// A copy, so the table may change during a loop over it.
  std::vector<Item*> items() const {
    std::vector<Item*> all;
    all.reserve(size_);
    for (const Slot& slot : slots_) {
      if (slot.item) all.push_back(slot.item.get());
    }
    return all;
  }

 private:
  struct Slot {
    size_t hash = 0;
    std::unique_ptr<Item> item;
  };

  size_t wrap(size_t position) const { return position & (slots_.size() - 1); }

  /// That of an empty slot if the path is not there.
  size_t position_of(const net::Path& path) const {
    return search(path, [&](const Item& item) { return item.path() == path; });
  }

  size_t search(const net::Path& path, auto is_it) const {
    const size_t hash = hash_(path);
    for (size_t position = wrap(hash);; position = wrap(position + 1)) {
      const Slot& slot = slots_[position];
      if (!slot.item || (slot.hash == hash && is_it(*slot.item))) return position;
    }
  }

  void place(Slot slot) {
    size_t position = wrap(slot.hash);
    while (slots_[position].item) position = wrap(position + 1);
    slots_[position] = std::move(slot);
  }

  void grow() {
    std::vector<Slot> former(2 * slots_.size());
    former.swap(slots_);
    for (Slot& slot : former) {
      if (slot.item) place(std::move(slot));
    }
  }

  net::SecretHash hash_;
  /// A power of two, at most half full.
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  size_t size_ = 0;
};

}  // namespace snaprelay::relay
