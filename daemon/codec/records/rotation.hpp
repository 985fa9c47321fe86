#pragma once

#include <array>

#include "codec/records/numbers.hpp"

// Smallest-three quaternions, in fixed point. A turn is the vector part of the quaternion that
// leads from one orientation to the next, in 16 parts of a component's step.
namespace snaprelay::codec::records {

inline constexpr int kRotationBits = 24;
inline constexpr int64_t kWholeRotation = int64_t{1} << kRotationBits;

/// x, y, z, w, in kWholeRotation parts.
using Quaternion = std::array<int64_t, 4>;
using Turn = std::array<int64_t, 3>;

/// Converts between a table's integer components and fixed point.
class RotationScale {
 public:
  RotationScale() = default;
  RotationScale(int64_t least, int64_t most)
      : middle_(8 * (least + most)),
        // 16 / sqrt(2) in 2^16 parts.
        one_(std::max<int64_t>(most - least, 1) * 741455 >> 16),
        inverse_((int64_t{1} << (kRotationBits + 24)) / one_) {}

  /// From the middle of the range, in 16 parts of a step.
  int64_t centred(int64_t component) const {
    return std::clamp(16 * int64_t{limit_change(component)} - middle_, -one_, one_);
  }
  int64_t to_rotation(int64_t parts) const {
    return std::clamp(parts, -one_, one_) * inverse_ >> 24;
  }
  int64_t to_parts(int64_t rotation) const { return rotation * one_ >> kRotationBits; }

  Quaternion unpack(size_t largest, const Turn& centred) const {
    const Turn three = {to_rotation(centred[0]), to_rotation(centred[1]), to_rotation(centred[2])};
    Quaternion whole;
    for (size_t i = 0; i < 3; ++i) whole[i + (i >= largest)] = three[i];
    whole[largest] = missing_component(three);
    return whole;
  }

  static int64_t missing_component(const Turn& three) {
    const int64_t used = three[0] * three[0] + three[1] * three[1] + three[2] * three[2];
    return square_root(std::max<int64_t>(kWholeRotation * kWholeRotation - used, 0));
  }

 private:
  int64_t middle_ = 0;
  int64_t one_ = 1;
  int64_t inverse_ = 0;
};

/// Row i, times a turn, is how much that turn adds to component i of `q`.
inline std::array<Turn, 4> turn_rows(const Quaternion& q) {
  return {{{q[3], q[2], -q[1]}, {-q[2], q[3], q[0]}, {q[1], -q[0], q[3]}, {-q[0], -q[1], -q[2]}}};
}

inline int64_t apply_row(const Turn& row, const Turn& turn) {
  return (row[0] * turn[0] + row[1] * turn[1] + row[2] * turn[2]) >> kRotationBits;
}

/// The shorter way from one orientation to another, in kWholeRotation parts.
inline Turn turn_between(const Quaternion& from, const Quaternion& to) {
  const bool opposed = from[0] * to[0] + from[1] * to[1] + from[2] * to[2] + from[3] * to[3] < 0;
  const std::array<Turn, 4> rows = turn_rows(from);
  Turn turn;
#pragma GCC unroll 3
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t sum = rows[0][axis] * to[0] + rows[1][axis] * to[1] + rows[2][axis] * to[2] +
                        rows[3][axis] * to[3];
    turn[axis] = (opposed ? -sum : sum) >> kRotationBits;
  }
  return turn;
}

}  // namespace snaprelay::codec::records
