#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace snaprelay::link {

/// A queue whose items keep the serial number that they were pushed with. Unlike std::deque it
/// stops allocating once it has grown.
template <typename T>
class Ring {
 public:
  explicit Ring(uint64_t first = 0) : first_(first), end_(first) {}

  uint64_t first() const { return first_; }
  uint64_t end() const { return end_; }
  size_t size() const { return end_ - first_; }
  bool empty() const { return first_ == end_; }
  size_t capacity_bytes() const { return items_.size() * sizeof(T); }

  T& operator[](uint64_t serial) { return items_[serial & (items_.size() - 1)]; }
  const T& operator[](uint64_t serial) const { return items_[serial & (items_.size() - 1)]; }
  T* find(uint64_t serial) {
    return serial >= first_ && serial < end_ ? &(*this)[serial] : nullptr;
  }

  T& push(T item) {
    if (size() == items_.size()) grow();
    return (*this)[end_++] = std::move(item);
  }
  void pop() { ++first_; }

 private:
  void grow() {
    std::vector<T> larger(items_.empty() ? 8 : 2 * items_.size());
    for (uint64_t serial = first_; serial < end_; ++serial) {
      larger[serial & (larger.size() - 1)] = std::move((*this)[serial]);
    }
    items_ = std::move(larger);
  }

  std::vector<T> items_;
  uint64_t first_;
  uint64_t end_;
};

}  // namespace snaprelay::link
