#include "link/stream/reference_store.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::link {
namespace {

template <typename Entries>
auto first_from(Entries& entries, FrameId id) {
  return std::partition_point(entries.begin(), entries.end(),
                              [&](const ReferenceStore::Entry& entry) { return entry.id < id; });
}

}  // namespace

const ReferenceStore::Entry* ReferenceStore::find(uint8_t lane, FrameId id) const {
  const auto found = first_from(lanes_[lane].entries, id);
  return found != lanes_[lane].entries.end() && found->id == id ? &*found : nullptr;
}

void ReferenceStore::keep(uint8_t lane, FrameId id, Epoch epoch, codec::State& state,
                          size_t reserved_bytes) {
  const size_t cost_bytes = kept_cost_bytes(state);
  if (moved_past(lane, id) || cost_bytes + reserved_bytes > limit_bytes_) return;
  while (total_bytes_ + cost_bytes + reserved_bytes > limit_bytes_) evict_one();
  total_bytes_ += cost_bytes;
  workspace_.trim(state);
  std::vector<Entry>& entries = lanes_[lane].entries;
  entries.insert(first_from(entries, id), {id, epoch, kNever, std::move(state)});
}

void ReferenceStore::retire(uint8_t lane, FrameId below, FrameId spared, Instant now) {
  Lane& own = lanes_[lane];
  own.floor = std::max(own.floor, below);
  for (Entry& entry : own.entries) {
    if (entry.id >= below) break;
    if (entry.id != spared) entry.retired_at = std::min(entry.retired_at, now);
  }
}

void ReferenceStore::expire(Instant before) {
  for (Lane& lane : lanes_) {
    const auto end = first_from(lane.entries, lane.floor);
    const auto expired = [&](const Entry& entry) { return entry.retired_at < before; };
    for (auto entry = lane.entries.begin(); entry != end; ++entry) {
      if (expired(*entry)) release(*entry);
    }
    lane.entries.erase(std::remove_if(lane.entries.begin(), end, expired), end);
  }
}

void ReferenceStore::evict_one() {
  // Only an encoder that overspends makes us evict a frame that is not retired.
  Lane* from = nullptr;
  std::vector<Entry>::iterator victim;
  for (Lane& lane : lanes_) {
    for (auto entry = lane.entries.begin(); entry != lane.entries.end(); ++entry) {
      if (!from ||
          std::pair(entry->retired_at, entry->id) < std::pair(victim->retired_at, victim->id)) {
        from = &lane;
        victim = entry;
      }
      if (entry->id >= lane.floor) break;
    }
  }
  SNAPRELAY_ASSERT(from != nullptr);
  release(*victim);
  from->entries.erase(victim);
}

void ReferenceStore::release(Entry& entry) {
  total_bytes_ -= kept_cost_bytes(entry.state);
  workspace_.give_back(entry.state);
}

}  // namespace snaprelay::link
