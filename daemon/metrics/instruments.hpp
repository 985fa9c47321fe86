#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <limits>

#include "base/time.hpp"

namespace snaprelay::metrics {

/// One thread writes and any thread reads, so an update is a plain load and store, with no lock
/// prefix.
template <typename Number>
class Cell {
 public:
  void add(Number amount = 1) { set(value() + amount); }
  void set(Number value) { value_.store(value, std::memory_order_relaxed); }
  Number value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<Number> value_{0};
};

using Counter = Cell<uint64_t>;
using Gauge = Cell<int64_t>;

/// Rising, inclusive upper bounds, and a table that finds a value's bucket in a step or two.
template <size_t Size>
class Buckets {
 public:
  /// Samples are whole numbers, `per_bound` to one unit of the bounds and `per_exported` to one
  /// unit of the metric.
  constexpr Buckets(const std::array<uint64_t, Size>& bounds, uint64_t per_bound,
                    double per_exported)
      : per_exported_(per_exported) {
    for (size_t i = 0; i < Size; ++i) bounds_[i] = bounds[i] * per_bound;
    bounds_[Size] = std::numeric_limits<uint64_t>::max();
    uint8_t bucket = 0;
    for (size_t slot = 0; slot < first_.size(); ++slot) {
      while (bucket < Size && slot_of(bounds_[bucket]) < slot) ++bucket;
      first_[slot] = bucket;
    }
  }

  /// The number of buckets, the unbounded last one included.
  static constexpr size_t size() { return Size + 1; }
  constexpr uint64_t bound(size_t bucket) const { return bounds_[bucket]; }
  constexpr double exported(double sample) const { return sample / per_exported_; }

  constexpr size_t find(uint64_t sample) const {
    size_t bucket = first_[slot_of(sample)];
    while (sample > bounds_[bucket]) ++bucket;
    return bucket;
  }

 private:
  /// Eight slots to each power of two.
  static constexpr size_t slot_of(uint64_t sample) {
    const int shift = std::max(60 - std::countl_zero(sample), 0);
    return 8 * static_cast<size_t>(shift) + (sample >> shift);
  }

  double per_exported_;
  std::array<uint64_t, Size + 1> bounds_{};
  std::array<uint8_t, 8 * 62> first_{};
};

/// One thread writes and any thread reads.
template <const auto& Layout>
class Histogram {
 public:
  static constexpr const auto& kBuckets = Layout;

  void observe(uint64_t sample, uint64_t times = 1) {
    counts_[Layout.find(sample)].add(times);
    sum_.add(static_cast<double>(sample * times));
  }
  /// A negative duration, as after a step of the clock, counts as 0.
  void observe(Duration sample, uint64_t times = 1) {
    observe(static_cast<uint64_t>(std::max<int64_t>(sample.count(), 0)), times);
  }

  uint64_t count(size_t bucket) const { return counts_[bucket].value(); }
  double sum() const { return sum_.value(); }

 private:
  // Not an integer: a busy route's nanoseconds would wrap 64 bits within days.
  Cell<double> sum_;
  std::array<Counter, Layout.size()> counts_;
};

}  // namespace snaprelay::metrics
