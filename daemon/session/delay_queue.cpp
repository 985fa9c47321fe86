#include "session/delay_queue.hpp"

#include <algorithm>
#include <tuple>

#include "base/assert.hpp"

namespace snaprelay::session {
namespace {

bool released_later(const DelayQueue::Held& one, const DelayQueue::Held& other) {
  return std::tie(one.release, one.order) > std::tie(other.release, other.order);
}

/// Empty datagrams take memory too, and the heap's vector may be half unused.
size_t held_bytes(size_t size_bytes) { return size_bytes + 2 * sizeof(DelayQueue::Held); }

}  // namespace

bool DelayQueue::push(const Datagram& datagram, Instant release, Next next, size_t limit_bytes,
                      link::Workspace& workspace) {
  const Bytes bytes = datagram.bytes;
  if (memory_bytes_ + held_bytes(bytes.size()) > limit_bytes) return false;
  memory_bytes_ += held_bytes(bytes.size());
  Held held{release, pushed_++, datagram, workspace.take_buffer(bytes.size()), next};
  held.storage.assign(bytes.begin(), bytes.end());
  held.datagram.bytes = held.storage;
  heap_.push_back(std::move(held));
  std::push_heap(heap_.begin(), heap_.end(), released_later);
  return true;
}

Instant DelayQueue::last_release() const {
  Instant last{};
  for (const Held& held : heap_) last = std::max(last, held.release);
  return last;
}

DelayQueue::Held DelayQueue::pop() {
  SNAPRELAY_ASSERT(!heap_.empty());
  std::pop_heap(heap_.begin(), heap_.end(), released_later);
  Held held = std::move(heap_.back());
  heap_.pop_back();
  memory_bytes_ -= held_bytes(held.storage.size());
  return held;
}

}  // namespace snaprelay::session
