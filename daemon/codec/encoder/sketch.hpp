#pragma once

#include <array>

#include "base/bytes.hpp"

namespace snaprelay::codec {

/// A frame's size and a sample of its bytes: the first 32, then ever sparser up to about 1,150.
struct Sketch {
  static constexpr size_t kSamples = 96;

  Sketch() = default;
  explicit Sketch(Bytes frame);

  /// Zero from `count` on.
  std::array<uint8_t, kSamples> samples{};
  uint32_t count = 0;
  uint32_t size_bytes = 0;
};

/// 0 for frames that look the same, and about 100 for those with nothing in common.
int difference(const Sketch& a, const Sketch& b);

/// Whether the two are alike in size or in prefix.
bool may_share_lane(const Sketch& a, const Sketch& b);

/// Whether more of the two is equal than a plain header before encrypted data would explain.
bool mostly_equal(const Sketch& a, const Sketch& b);

}  // namespace snaprelay::codec
