#pragma once

#include <array>

#include "codec/format/records/vector.hpp"

namespace snaprelay::codec::records {

/// Finds, among the records already coded in this frame, those nearest in place and velocity.
class Neighbours {
 public:
  /// Three coordinates in lanes 0 to 2 and three velocities in lanes 4 to 6. They wrap around.
  using Point = Shorts;
  /// Only this many of the latest are searched, which bounds the work.
  static constexpr size_t kCapacity = 256;

  struct Found {
    /// Null if there are too few.
    std::array<const uint8_t*, 2> tracks = {};
    int distance = kFar;
  };

  void clear() { added_ = 0; }

  void add(Point point, const uint8_t* track) {
    const size_t at = added_++ % kCapacity;
#pragma GCC unroll 6
    for (size_t axis = 0; axis < 6; ++axis) blocks_[at / 8][axis][at % 8] = point[axis + axis / 3];
    tracks_[at] = track;
  }

  /// Null if there is none.
  const uint8_t* latest() const {
    return added_ == 0 ? nullptr : tracks_[(added_ - 1) % kCapacity];
  }

  /// The nearest of each of the eight lanes compete, so the second may not be the true second.
  Found nearest(Point point) const {
    static constexpr Shorts kLanes = {0, 1, 2, 3, 4, 5, 6, 7};
    const auto count = static_cast<int>(std::min(added_, kCapacity));
    std::array<Shorts, 6> own;
#pragma GCC unroll 6
    for (size_t axis = 0; axis < own.size(); ++axis) own[axis] = splat(point[axis + axis / 3]);
    // A lane holds a distance in its top bits, and in its low 5 which block that was in.
    Shorts best = splat(kFar);
    Shorts left = splat(count) - kLanes;
    Shorts number{};
    for (int block = 0; block * 8 < count; ++block, left -= 8, number += 1) {
      Shorts distance = (left <= 0) & kFar;
#pragma GCC unroll 6
      for (size_t axis = 0; axis < own.size(); ++axis) {
        const Shorts apart = wrapping_difference(blocks_[block][axis], own[axis]);
        distance = saturating_sum(distance, lane_max(apart, ~apart));
      }
      best = lane_min(best, (distance & ~31) | number);
    }
    uint32_t first = UINT32_MAX;
    uint32_t second = UINT32_MAX;
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < 8; ++lane) {
      const uint32_t entry = static_cast<uint32_t>(best[lane]) << 3 | lane;
      second = std::min(second, std::max(first, entry));
      first = std::min(first, entry);
    }
    const auto track = [&](uint32_t entry) {
      return entry >> 8 < (kFar >> 5) ? tracks_[entry % kCapacity] : nullptr;
    };
    return {{track(first), track(second)}, static_cast<int>(first >> 3)};
  }

 private:
  static constexpr int16_t kFar = 0x7fff;

  std::array<std::array<Shorts, 6>, kCapacity / 8> blocks_ = {};
  std::array<const uint8_t*, kCapacity> tracks_ = {};
  size_t added_ = 0;
};

}  // namespace snaprelay::codec::records
