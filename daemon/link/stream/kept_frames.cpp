#include "link/stream/kept_frames.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::link {

const KeptFrames::Entry* KeptFrames::reference(uint8_t lane) const {
  const Lane& own = lanes_[lane];
  if (!own.reference) return nullptr;
  const auto found =
      std::partition_point(own.entries.begin(), own.entries.end(),
                           [&](const Entry& entry) { return entry.id < own.reference; });
  SNAPRELAY_ASSERT(found != own.entries.end() && found->id == own.reference && found->usable);
  return &*found;
}

const KeptFrames::Entry* KeptFrames::find(uint8_t lane, FrameId id) const {
  for (const Entry& entry : lanes_[lane].entries) {
    if (entry.id == id && entry.usable) return &entry;
  }
  return nullptr;
}

const KeptFrames::Entry* KeptFrames::next_reference(uint8_t lane) const {
  for (const Entry& entry : lanes_[lane].entries) {
    if (awaits_ack(lanes_[lane], entry)) return &entry;
  }
  return reference(lane);
}

bool KeptFrames::keep(uint8_t lane, FrameId id, Ordinal ordinal, codec::State& state) {
  const size_t cost_bytes = kept_cost_bytes(state);
  if (cost_bytes > limit_bytes_ / 2) return false;
  Lane& own = lanes_[lane];
  SNAPRELAY_ASSERT(own.entries.empty() || own.entries.back().id < id);
  // The last quarter is for lanes that have no next reference on its way.
  const bool has_next = !own.entries.empty() && awaits_ack(own, own.entries.back());
  if (total_bytes_ + cost_bytes > (has_next ? limit_bytes_ / 4 * 3 : limit_bytes_)) {
    if (!has_next) make_room();
    return false;
  }
  total_bytes_ += cost_bytes;
  workspace_.trim(state);
  own.entries.push_back({id, ordinal, cost_bytes, true, {}, std::move(state)});
  return true;
}

void KeptFrames::make_room() {
  Lane* stalest = nullptr;
  for (Lane& lane : lanes_) {
    for (const Entry& entry : lane.entries) wants_release_ |= !entry.usable;
    if (lane.reference && (!stalest || lane.reference < stalest->reference)) stalest = &lane;
  }
  if (wants_release_ || !stalest) return;
  give_up(static_cast<uint8_t>(stalest - lanes_.data()), stalest->reference);
  wants_release_ = true;
}

template <typename Predicate>
void KeptFrames::erase_if(Lane& lane, Predicate predicate) {
  std::erase_if(lane.entries, [&](const Entry& entry) {
    if (entry.usable || !predicate(entry)) return false;
    total_bytes_ -= entry.cost_bytes;
    return true;
  });
}

void KeptFrames::on_acked(uint8_t lane, FrameId id, FrameId reference) {
  Lane& own = lanes_[lane];
  const auto acked = std::partition_point(own.entries.begin(), own.entries.end(),
                                          [&](const Entry& entry) { return entry.id < id; });
  if (acked != own.entries.end() && acked->id == id && acked->usable) {
    std::for_each(own.entries.begin(), acked, [&](Entry& entry) { give_up(own, entry); });
    own.reference = id;
  }
  erase_if(own, [&](const Entry& entry) { return entry.id < reference; });
}

void KeptFrames::give_up(Lane& lane, Entry& entry) {
  if (!entry.usable) return;
  entry.usable = false;
  workspace_.give_back(entry.state);
  if (lane.reference == entry.id) lane.reference = {};
}

void KeptFrames::give_up(uint8_t lane, FrameId id) {
  for (Entry& entry : lanes_[lane].entries) {
    if (entry.id == id) give_up(lanes_[lane], entry);
  }
}

void KeptFrames::give_up_all() {
  for (Lane& lane : lanes_) {
    for (Entry& entry : lane.entries) give_up(lane, entry);
  }
}

void KeptFrames::write_release(PacketNumber number, Writer& out) {
  wants_release_ = false;
  const FrameId highest = highest_frame_id(number);
  for (Lane& lane : lanes_) {
    FrameId below = highest;
    for (Entry& entry : lane.entries) {
      if (awaits_ack(lane, entry)) {
        below = entry.id;
        break;
      }
      if (!entry.usable && !entry.released_by) entry.released_by = number;
    }
    out.varint(highest - below);
    out.varint(lane.reference ? highest - lane.reference : 0);
  }
}

void KeptFrames::on_release_acked(PacketNumber number) {
  for (Lane& lane : lanes_) {
    erase_if(lane, [&](const Entry& e) { return e.released_by && e.released_by <= number; });
  }
}

size_t KeptFrames::memory_bytes() const {
  size_t bytes = 0;
  for (const Lane& lane : lanes_) {
    for (const Entry& entry : lane.entries) bytes += sizeof(Entry) + entry.state.size();
  }
  return bytes;
}

}  // namespace snaprelay::link
