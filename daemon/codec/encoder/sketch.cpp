#include "codec/encoder/sketch.hpp"

#include <algorithm>

namespace snaprelay::codec {
namespace {

constexpr size_t kSketchPrefixBytes = 8;
/// A snapshot's size swings with the entities in view, so above this it tells nothing apart.
constexpr size_t kSnapshotSizedBytes = 256;

constexpr auto kSampleOffsets = [] {
  std::array<uint16_t, Sketch::kSamples> offsets{};
  for (size_t i = 0; i < offsets.size(); ++i) {
    const size_t past = i < 32 ? 0 : i - 32;
    offsets[i] = static_cast<uint16_t>(i + past * (past + 4) / 4);
  }
  return offsets;
}();

/// A sample that only one of them has counts unless it is zero.
uint32_t unequal_samples(const Sketch& a, const Sketch& b) {
  uint8_t unequal = 0;
  for (size_t i = 0; i < Sketch::kSamples; ++i) unequal += a.samples[i] != b.samples[i] ? 1 : 0;
  return unequal;
}

uint32_t unequal_prefix_bytes(const Sketch& a, const Sketch& b) {
  uint8_t unequal = 0;
  for (size_t i = 0; i < kSketchPrefixBytes; ++i) unequal += a.samples[i] != b.samples[i] ? 1 : 0;
  return unequal;
}

}  // namespace

Sketch::Sketch(Bytes frame) : size_bytes(static_cast<uint32_t>(frame.size())) {
  uint32_t taken = 0;
  for (; taken < kSamples && kSampleOffsets[taken] < frame.size(); ++taken) {
    samples[taken] = frame[kSampleOffsets[taken]];
  }
  count = taken;
}

int difference(const Sketch& a, const Sketch& b) {
  const uint32_t samples = std::max({a.count, b.count, 1U});
  return static_cast<int>(unequal_samples(a, b) * 64 / samples + unequal_prefix_bytes(a, b) * 4);
}

bool may_share_lane(const Sketch& a, const Sketch& b) {
  const uint32_t smaller = std::min(a.size_bytes, b.size_bytes);
  const uint32_t larger = std::max(a.size_bytes, b.size_bytes);
  if (smaller >= kSnapshotSizedBytes || larger <= smaller + smaller / 2 + 4) return true;
  return larger <= smaller * 4 && unequal_prefix_bytes(a, b) <= 2;
}

bool mostly_equal(const Sketch& a, const Sketch& b) {
  return unequal_samples(a, b) * 2 < std::min(a.count, b.count);
}

}  // namespace snaprelay::codec
