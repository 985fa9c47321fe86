#pragma once

#include "codec/format/records/vector.hpp"

// Smallest-three quaternions, in fixed point. A turn is the vector part of the quaternion that
// leads from one orientation to the next.
namespace snaprelay::codec::records {

inline constexpr int kRotationBits = 14;
inline constexpr int32_t kWholeRotation = 1 << kRotationBits;

/// x, y, z, w, in kWholeRotation parts.
using Quaternion = std::array<int16_t, 4>;

/// Converts between a table's integer components, in 16 parts of a step, and fixed point.
class RotationScale {
 public:
  RotationScale() = default;
  RotationScale(int64_t least, int64_t most)
      : middle_(8 * (least + most)),
        // 16 / sqrt(2) in 2^16 parts.
        one_(std::max<int64_t>(most - least, 1) * 741455 >> 16),
        inverse_((int64_t{1} << (kRotationBits + 24)) / one_),
        log_of_part_(kRotationBits * kOctave - log_of(one_)) {}

  int64_t middle() const { return middle_; }
  /// The logarithm of a part in fixed point.
  int log_of_part() const { return log_of_part_; }

  int32_t to_rotation(int32_t component) const {
    const int64_t parts = std::clamp(16 * int64_t{component} - middle_, -one_, one_);
    return static_cast<int32_t>((parts * inverse_ + (1 << 23)) >> 24);
  }
  int64_t to_parts(int32_t rotation) const { return rotation * one_ >> kRotationBits; }

 private:
  int64_t middle_ = 0;
  int64_t one_ = 1;
  int64_t inverse_ = 0;
  int log_of_part_ = 0;
};

inline int32_t missing_component(int32_t a, int32_t b, int32_t c) {
  return square_root(std::max(kWholeRotation * kWholeRotation - a * a - b * b - c * c, 0));
}

/// The quaternion product a b.
inline Words product(Shorts a, Shorts b) {
  static constexpr Shorts kFirstSigns = {1, 1, -1, 1, 1, -1, -1, -1};
  static constexpr Shorts kSecondSigns = {-1, 1, 1, 1, 1, 1, -1, 1};
  const auto pair = [&](int at) { return Shorts(Words{} + Words(a)[at]); };
  const Shorts twice = Shorts(shuffle<0, 1, 0, 1>(Words(b), Words(b)));
  const Shorts first = shuffle<3, 2, 2, 3, 5, 4, 4, 5>(twice, twice);
  const Shorts second = shuffle<1, 0, 0, 1, 7, 6, 6, 7>(twice, twice);
  const Words sums = pair_products(pair(0), wrapping_product(first, kFirstSigns)) +
                     pair_products(pair(1), wrapping_product(second, kSecondSigns));
  return shift_down(sums + kWholeRotation / 2, kRotationBits);
}

inline Shorts lanes_of(Quaternion q) {
  using Halves = uint64_t __attribute__((vector_size(16)));
  return Shorts(Halves{std::bit_cast<uint64_t>(q), 0});
}

/// Where an orientation ends up after a turn.
inline Ints turned(Quaternion from, Words turn) {
  Shorts by = lane_clamp(narrow(Ints(turn), Ints{}), kWholeRotation);
  // The first terms of the square root's series.
  const int32_t half = std::min(dot(by, by) >> (kRotationBits + 1), kWholeRotation / 2);
  by[3] = static_cast<int16_t>(kWholeRotation - half - (half * half >> (kRotationBits + 1)));
  return Ints(product(by, lanes_of(from)));
}

/// The shorter way from one orientation to another.
inline Words turn_between(Quaternion from, Quaternion to) {
  const Words turn = product(lanes_of(to), wrapping_product(lanes_of(from), Shorts{-1, -1, -1, 1}));
  const Words sign = shift_down(shuffle<3, 3, 3, 3>(turn, turn), 31);
  return ((turn ^ sign) - sign) & Words{~0U, ~0U, ~0U, 0};
}

/// How much further a tilted cube reaches along z than a flat one, in 2^12 parts of that.
inline int32_t tilt_of(Quaternion q) {
  const auto [x, y, z, w] = q;
  const int32_t half = kWholeRotation * kWholeRotation / 2;
  const int32_t reach =
      std::abs(z * x - w * y) + std::abs(z * y + w * x) + std::abs(half - x * x - y * y);
  return (reach - half) >> 15;
}

}  // namespace snaprelay::codec::records
