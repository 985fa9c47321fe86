#include "net/timer_queue.hpp"

#include <utility>

namespace snaprelay::net {

void TimerQueue::set(Timer& timer, Instant deadline) {
  if (timer.position_ == Timer::kUnqueued) {
    timer.position_ = heap_.size();
    heap_.emplace_back();
  }
  sift(timer.position_, {deadline, &timer});
}

void TimerQueue::cancel(Timer& timer) {
  if (timer.position_ == Timer::kUnqueued) return;
  const size_t hole = std::exchange(timer.position_, Timer::kUnqueued);
  const Entry last = heap_.back();
  heap_.pop_back();
  if (hole < heap_.size()) sift(hole, last);
}

Timer* TimerQueue::pop_due(Instant now) {
  if (heap_.empty() || heap_.front().deadline > now) return nullptr;
  Timer* timer = heap_.front().timer;
  cancel(*timer);
  return timer;
}

void TimerQueue::sift(size_t position, Entry entry) {
  while (position > 0 && entry.deadline < heap_[(position - 1) / 2].deadline) {
    put(position, heap_[(position - 1) / 2]);
    position = (position - 1) / 2;
  }
  for (size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1].deadline < heap_[child].deadline) ++child;
    if (entry.deadline <= heap_[child].deadline) break;
    put(position, heap_[child]);
    position = child;
  }
  put(position, entry);
}

void TimerQueue::put(size_t position, Entry entry) {
  heap_[position] = entry;
  entry.timer->position_ = position;
}

}  // namespace snaprelay::net
