#include "link/stream/chains.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::link {
namespace {

/// A smaller payload, such as an input's, could save only a few bytes for the risk of a stall.
constexpr size_t kLeastChainedPayloadBytes = 16;

}  // namespace

void Chains::allow(bool allowed, Duration patience) {
  if (allowed_ && !allowed) {
    for (size_t lane = 0; lane < lanes_.size(); ++lane) end(lane);
  }
  if (allowed) lanes_.resize(codec::kLanes);
  allowed_ = allowed;
  patience_ = patience;
}

bool Chains::overdue(const Lane& lane, Instant now) const {
  if (lane.awaited && now - lane.awaited_sent_at > patience_) return true;
  return lane.tip.id > lane.newest_acked && now - lane.tip_sent_at > patience_;
}

const KeptFrames::Entry* Chains::tip(uint8_t lane, FrameId next, Instant now) {
  if (!allowed_) return nullptr;
  for (size_t other = 0; other < lanes_.size(); ++other) {
    if (lanes_[other].first && now - lanes_[other].tip_sent_at > kChainLifetime) end(other);
  }
  Lane& own = lanes_[lane];
  if (!own.first) return nullptr;
  if (overdue(own, now)) {
    own.resume_from = next;
  } else {
    const KeptFrames::Entry* tip = own.tip.state.empty() ? kept_.find(lane, own.tip.id) : &own.tip;
    const KeptFrames::Entry* root = kept_.reference(lane);
    // In a slow lane the last frame is the root by now, and a chain would gain nothing.
    if (tip && root && tip != root) return tip;
  }
  end(lane);
  return nullptr;
}

void Chains::extend(FrameHead& head, Ordinal ordinal, codec::State& state, Instant now) {
  Lane& own = lanes_[head.lane];
  SNAPRELAY_ASSERT(own.first && head.coded && head.reference == own.tip.id);
  head.chained = head.in_chain = true;
  own.tip.id = head.id;
  own.tip.ordinal = ordinal;
  own.tip_sent_at = now;
  workspace_.give_back(own.tip.state);
  if (!own.awaited) {
    own.awaited = head.id;
    own.awaited_sent_at = now;
    const FrameId root = kept_.reference(head.lane)->id;
    head.keep = kept_.keep(head.lane, head.id, ordinal, state);
    if (head.keep) head.root = root;
  }
  if (head.keep) return;
  own.tip.state.swap(state);
  if (memory_bytes() > limit_bytes_) end(head.lane);
}

void Chains::start(FrameHead& head, size_t payload_bytes, Instant now) {
  if (!allowed_) return;
  Lane& own = lanes_[head.lane];
  if (!head.coded || !head.keep || !head.reference || payload_bytes < kLeastChainedPayloadBytes ||
      own.newest_acked < own.resume_from) {
    return;
  }
  const KeptFrames::Entry* kept = kept_.find(head.lane, head.id);
  SNAPRELAY_ASSERT(kept && !own.first);
  if (memory_bytes() + kept->cost_bytes > limit_bytes_) return;
  head.in_chain = true;
  own.first = own.tip.id = own.awaited = head.id;
  own.tip_sent_at = own.awaited_sent_at = now;
}

void Chains::end(uint8_t lane) {
  Lane& own = lanes_[lane];
  own.first = own.awaited = {};
  workspace_.give_back(own.tip.state);
}

void Chains::on_acked(const FrameHead& head) {
  if (!head.coded || lanes_.empty()) return;
  Lane& own = lanes_[head.lane];
  own.newest_acked = std::max(own.newest_acked, head.id);
  // A chain decodes in order, so a later frame's ACK vouches for the awaited one too.
  if (head.id >= own.awaited) own.awaited = {};
}

void Chains::on_failed(const FrameHead& head, FrameId next) {
  if (lanes_.empty()) return;
  Lane& own = lanes_[head.lane];
  if (!own.first || head.id < own.first) return;
  own.resume_from = next;
  end(head.lane);
}

size_t Chains::memory_bytes() const {
  size_t bytes = 0;
  for (const Lane& lane : lanes_) bytes += lane.tip.state.size();
  return bytes;
}

}  // namespace snaprelay::link
