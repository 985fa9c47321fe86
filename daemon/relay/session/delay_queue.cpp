#include "relay/session/delay_queue.hpp"

#include <algorithm>
#include <tuple>

namespace snaprelay::relay {
namespace {

bool released_later(const DelayQueue::Held& one, const DelayQueue::Held& other) {
  return std::tie(one.ticket.release, one.order) > std::tie(other.ticket.release, other.order);
}

/// Empty datagrams take memory too.
size_t held_bytes(size_t size_bytes) { return size_bytes + 2 * sizeof(DelayQueue::Held); }

}  // namespace

bool DelayQueue::push(const Ticket& ticket, Bytes bytes, size_t limit_bytes,
                      link::Workspace& workspace) {
  if (memory_bytes_ + held_bytes(bytes.size()) > limit_bytes) return false;
  memory_bytes_ += held_bytes(bytes.size());
  Buffer copy = workspace.take_buffer(bytes.size());
  copy.assign(bytes.begin(), bytes.end());
  heap_.push_back({ticket, pushed_++, std::move(copy)});
  std::push_heap(heap_.begin(), heap_.end(), released_later);
  return true;
}

Instant DelayQueue::last_release() const {
  Instant last{};
  for (const Held& held : heap_) last = std::max(last, held.ticket.release);
  return last;
}

DelayQueue::Held DelayQueue::pop() {
  std::pop_heap(heap_.begin(), heap_.end(), released_later);
  Held held = std::move(heap_.back());
  heap_.pop_back();
  memory_bytes_ -= held_bytes(held.bytes.size());
  return held;
}

}  // namespace snaprelay::relay
