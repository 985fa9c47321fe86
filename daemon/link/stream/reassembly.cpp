#include "link/stream/reassembly.hpp"

#include <algorithm>

namespace snaprelay::link {
namespace {

/// Bounds the search for a fragment's frame. Honest loss leaves far fewer unfinished.
constexpr size_t kMaxPartialFrames = 64;
/// Longer than the longest wait between two repairs.
constexpr std::chrono::seconds kPartialLifetime{12};
/// Most fragmented frames have two or three pieces.
constexpr size_t kFirstPiecesBytes = 4096;

}  // namespace

Reassembly::Outcome Reassembly::add(const FrameHead& head, Bytes piece, Instant now,
                                    Buffer& payload) {
  auto partial = std::find_if(partials_.begin(), partials_.end(),
                              [&](const Partial& other) { return other.head.id == head.id; });
  if (partial == partials_.end()) {
    partial = partials_.insert(
        partial,
        {.head = head, .touched_at = now, .pieces = workspace_.take_buffer(kFirstPiecesBytes)});
    partial->pieces.clear();
  }
  if (head.fragments != partial->head.fragments) return Outcome::malformed;
  if (partial->have[head.fragment]) return Outcome::repeated;
  if (partial->payload_bytes + piece.size() > kMaxFrameBytes) return Outcome::malformed;

  if (head.pinned) {
    // A lane repairs one frame at a time, so its older pins are over.
    for (Partial& other : partials_) {
      if (other.head.lane == head.lane && other.head.id < head.id) other.head.pinned = false;
    }
    partial->head.pinned = true;
  }
  partial->touched_at = now;
  partial->have[head.fragment] = true;
  partial->payload_bytes += piece.size();
  total_bytes_ += piece.size();
  Writer out(partial->pieces);
  out.u16(head.fragment);
  out.sized(piece);
  if (partial->have.count() < head.fragments) return Outcome::partial;
  join(*partial, payload);
  erase(partial);
  return Outcome::complete;
}

void Reassembly::join(const Partial& partial, Buffer& payload) {
  std::array<Bytes, kMaxFragments> ordered;
  for (Reader in(partial.pieces); in.remaining() > 0;) {
    const uint16_t fragment = in.u16();
    ordered[fragment] = in.sized();
  }
  payload.clear();
  for (size_t i = 0; i < partial.head.fragments; ++i) Writer(payload).raw(ordered[i]);
}

FrameId Reassembly::evict(Instant now) {
  if (partials_.empty()) return {};
  auto victim = std::find_if(partials_.begin(), partials_.end(), [&](const Partial& partial) {
    return now - partial.touched_at > kPartialLifetime;
  });
  if (victim == partials_.end()) {
    if (total_bytes_ <= limit_bytes_ && partials_.size() <= kMaxPartialFrames) return {};
    victim = std::min_element(partials_.begin(), partials_.end(), [](auto& a, auto& b) {
      return std::pair(a.head.pinned, a.head.id) < std::pair(b.head.pinned, b.head.id);
    });
  }
  const FrameId id = victim->head.id;
  erase(victim);
  return id;
}

void Reassembly::erase(std::vector<Partial>::iterator partial) {
  total_bytes_ -= partial->payload_bytes;
  workspace_.give_back(partial->pieces);
  partials_.erase(partial);
}

}  // namespace snaprelay::link
