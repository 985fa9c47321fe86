#pragma once

#include "base/hash.hpp"

namespace snaprelay {

/// Seeded dice (SplitMix64) that roll the same with every standard library. Not for secrets.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(mix_bits(seed)) {}

  uint64_t next() { return mix_bits(state_ += 0x9e3779b97f4a7c15); }
  /// In [0, bound); the bound must not be 0.
  uint64_t below(uint64_t bound) { return next() % bound; }
  /// In [0, 1).
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  bool chance(double probability) { return unit() < probability; }

 private:
  uint64_t state_;
};

}  // namespace snaprelay
