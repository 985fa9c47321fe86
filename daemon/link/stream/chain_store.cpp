#include "link/stream/chain_store.hpp"

#include <algorithm>

namespace snaprelay::link {
namespace {

/// A second of frames at 60 Hz. The encoder leaves a stalled chain long before.
constexpr size_t kMaxFramesAwaitingRepair = 64;
/// For each lane, the chain in use and three that were left and may still be mended.
constexpr size_t kMaxTips = 4 * codec::kLanes;

}  // namespace

const ReferenceStore::Entry* ChainStore::find_tip(uint8_t lane, FrameId id) const {
  for (const Tip& tip : tips_) {
    if (tip.lane == lane && tip.entry.id == id) return &tip.entry;
  }
  return nullptr;
}

void ChainStore::add_tip(uint8_t lane, FrameId id, Epoch epoch, codec::State& state, Instant now) {
  total_bytes_ += kept_cost_bytes(state);
  workspace_.trim(state);
  tips_.push_back({lane, now, {id, epoch, kNever, std::move(state)}});
}

void ChainStore::remove_tip(uint8_t lane, FrameId id) {
  const auto found = std::find_if(tips_.begin(), tips_.end(), [&](const Tip& tip) {
    return tip.lane == lane && tip.entry.id == id;
  });
  if (found != tips_.end()) erase(found);
}

void ChainStore::erase(std::vector<Tip>::iterator tip) {
  total_bytes_ -= kept_cost_bytes(tip->entry.state);
  workspace_.give_back(tip->entry.state);
  tips_.erase(tip);
}

void ChainStore::add_waiting(const FrameHead& head, const Arrival& arrival, Bytes payload,
                             Instant now) {
  Buffer copy = workspace_.take_buffer(payload.size());
  copy.assign(payload.begin(), payload.end());
  total_bytes_ += copy.size();
  const auto later = std::find_if(waiting_.begin(), waiting_.end(),
                                  [&](const Waiting& other) { return other.head.id > head.id; });
  waiting_.insert(later, {head, arrival, now, std::move(copy)});
}

bool ChainStore::is_waiting(FrameId id) const {
  return std::any_of(waiting_.begin(), waiting_.end(),
                     [&](const Waiting& waiting) { return waiting.head.id == id; });
}

bool ChainStore::is_awaited(FrameId id) const {
  return std::any_of(waiting_.begin(), waiting_.end(),
                     [&](const Waiting& waiting) { return waiting.head.reference == id; });
}

ChainStore::Waiting ChainStore::take(std::vector<Waiting>::iterator waiting) {
  total_bytes_ -= waiting->payload.size();
  Waiting taken = std::move(*waiting);
  waiting_.erase(waiting);
  return taken;
}

size_t ChainStore::evict(Instant now) {
  const Instant stale_before = now - 2 * kChainLifetime;
  size_t frames = 0;
  for (;;) {
    const Instant tip_since = tips_.empty() ? kNever : tips_.front().since;
    const Instant waiting_since = waiting_.empty() ? kNever : waiting_.front().since;
    const bool over = total_bytes_ > limit_bytes_;
    if (tip_since < stale_before || tips_.size() > kMaxTips ||
        (over && tip_since <= waiting_since)) {
      erase(tips_.begin());
    } else if (waiting_since < stale_before || waiting_.size() > kMaxFramesAwaitingRepair || over) {
      Waiting dropped = take(waiting_.begin());
      workspace_.give_back(dropped.payload);
      ++frames;
    } else {
      return frames;
    }
  }
}

}  // namespace snaprelay::link
