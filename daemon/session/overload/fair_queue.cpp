#include "session/overload/fair_queue.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::session {
namespace {

/// A stream's first frames have no reference and most of its trials, and cost many times the rest.
constexpr uint64_t kNewcomerFrames = 8;
/// Coding this much takes about as long as ten usual snapshots.
constexpr size_t kLargeFrameBytes = 24 << 10;
/// Anything longer means that the thread was not running, which is not the group's doing.
constexpr Duration kMostCharged = std::chrono::milliseconds(10);

}  // namespace

FairQueue::Group FairQueue::group_for(uint64_t frames_handled, size_t frame_bytes) {
  if (frames_handled < kNewcomerFrames) return Group::newcomer;
  return frame_bytes >= kLargeFrameBytes ? Group::large : Group::small;
}

void FairQueue::add(Member& member, Group group) {
  SNAPRELAY_ASSERT(!member.queued_);
  member.queued_ = true;
  member.group_ = group;
  Line& joined = line(group);
  joined.used = std::max(joined.used, floor_);
  joined.heap.push_back({member.served_as_, &member});
  std::push_heap(joined.heap.begin(), joined.heap.end());
  ++size_;
}

void FairQueue::remove(Member& member) {
  if (!member.queued_) return;
  member.queued_ = false;
  std::vector<Entry>& heap = line(member.group_).heap;
  std::erase_if(heap, [&member](const Entry& entry) { return entry.member == &member; });
  std::make_heap(heap.begin(), heap.end());
  --size_;
}

FairQueue::Member* FairQueue::pop() {
  Line* next = nullptr;
  for (Line& each : lines_) {
    if (!each.heap.empty() && (next == nullptr || each.used < next->used)) next = &each;
  }
  if (next == nullptr) return nullptr;
  std::pop_heap(next->heap.begin(), next->heap.end());
  Member* member = next->heap.back().member;
  next->heap.pop_back();
  --size_;
  member->queued_ = false;
  member->served_as_ = ++services_;
  popped_ = member->group_;
  floor_ = next->used;
  return member;
}

void FairQueue::charge(Duration spent) { line(popped_).used += std::min(spent, kMostCharged); }

}  // namespace snaprelay::session
