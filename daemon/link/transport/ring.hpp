#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "base/assert.hpp"

namespace snaprelay::link {

/// A queue whose items keep the serial number that they were pushed with. Unlike std::deque it
/// stops allocating once it has grown.
template <typename T, typename Index>
class Ring {
 public:
  explicit Ring(Index first = {}) : first_(first), end_(first) {}

  Index first() const { return first_; }
  Index end() const { return end_; }
  size_t size() const { return end_ - first_; }
  bool empty() const { return first_ == end_; }
  size_t capacity_bytes() const { return items_.size() * sizeof(T); }

  T& operator[](Index serial) { return items_[serial.value & (items_.size() - 1)]; }
  const T& operator[](Index serial) const { return items_[serial.value & (items_.size() - 1)]; }
  T* find(Index serial) { return serial >= first_ && serial < end_ ? &(*this)[serial] : nullptr; }

  T& push(T item) {
    if (size() == items_.size()) grow();
    ++end_;
    return (*this)[end_ - 1] = std::move(item);
  }
  void pop() {
    SNAPRELAY_ASSERT(!empty());
    ++first_;
  }

 private:
  void grow() {
    std::vector<T> larger(items_.empty() ? 8 : 2 * items_.size());
    for (Index serial = first_; serial < end_; ++serial) {
      larger[serial.value & (larger.size() - 1)] = std::move((*this)[serial]);
    }
    items_ = std::move(larger);
  }

  std::vector<T> items_;
  Index first_;
  Index end_;
};

}  // namespace snaprelay::link
