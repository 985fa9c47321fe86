#pragma once

#include <cstdint>
#include <vector>

#include "base/time.hpp"

namespace snaprelay::net {

/// Something with one deadline. Cancel it before it is destroyed.
class Timer {
 public:
  virtual void on_deadline(Instant now) = 0;

 protected:
  ~Timer() = default;

 private:
  friend class TimerQueue;
  static constexpr uint32_t kUnqueued = UINT32_MAX;
  uint32_t position_ = kUnqueued;
};

/// All of a worker's deadlines, in one heap. Moving a deadline allocates nothing.
class TimerQueue {
 public:
  void set(Timer& timer, Instant deadline);
  void cancel(Timer& timer);

  Instant earliest() const { return heap_.empty() ? kNever : heap_.front().deadline; }
  /// Takes out the earliest timer if it is due; null otherwise.
  Timer* pop_due(Instant now);
  size_t size() const { return heap_.size(); }

 private:
  struct Entry {
    Instant deadline;
    Timer* timer;
  };

  /// Fills the hole at `position` with the entry, and restores the order.
  void sift(size_t position, Entry entry);
  void put(size_t position, Entry entry);

  std::vector<Entry> heap_;
};

}  // namespace snaprelay::net
