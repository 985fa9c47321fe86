#pragma once

#include <array>

#include "codec/format/records/real.hpp"

// Quaternions in fixed point, fine enough for components of 20 bits and for floats.
namespace snaprelay::codec::records {

inline constexpr int kUnitBits = 30;
inline constexpr int64_t kUnit = int64_t{1} << kUnitBits;

/// In kUnit parts, each from -kUnit to kUnit.
using UnitQuaternion = std::array<int64_t, 4>;
using UnitVector = std::array<int64_t, 3>;

constexpr int64_t limit_to_unit(int64_t value) { return std::clamp(value, -kUnit, kUnit); }

constexpr int64_t unit_of_float(FloatParts parts) {
  return limit_to_unit(to_fixed(parts, -kUnitBits));
}

/// Converts between a table's integer components and kUnit parts.
class ComponentScale {
 public:
  /// The range stands for -1 to 1 or, among the smallest three, for that over sqrt(2).
  ComponentScale(int64_t least, int64_t most, bool is_smallest_three)
      : middle_(8 * (least + most)),
        // 16 / sqrt(2) in 2^32 parts.
        one_(std::max<int64_t>(
            is_smallest_three ? (most - least) * 48592008000 >> 32 : 8 * (most - least), 1)),
        inverse_((int64_t{1} << 58) / one_) {}

  int64_t to_unit(int32_t component) const {
    return std::clamp(16 * int64_t{component} - middle_, -one_, one_) * inverse_ >>
           (58 - kUnitBits);
  }
  /// In 16 parts of a step.
  int64_t to_parts(int64_t unit) const { return unit * one_ >> kUnitBits; }
  int64_t middle() const { return middle_; }

 private:
  int64_t middle_;
  int64_t one_;
  int64_t inverse_;
};

/// The size of the component at `missing` that makes it a unit quaternion, rounded down.
inline int64_t completing_component(const UnitQuaternion& parts, size_t missing) {
  int64_t square = kUnit * kUnit;
  for (size_t at = 0; at < 4; ++at) square -= at == missing ? 0 : parts[at] * parts[at];
  if (square <= 0) return 0;
  // The double only gives a start, so its rounding does not matter.
  auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(square)));
  while (root * root > square) --root;
  while ((root + 1) * (root + 1) <= square) ++root;
  return root;
}

/// The first of those with the greatest size.
constexpr size_t largest_component(const UnitQuaternion& parts) {
  size_t largest = 0;
  for (size_t at = 1; at < 4; ++at) {
    if (magnitude(parts[at]) > magnitude(parts[largest])) largest = at;
  }
  return largest;
}

/// The product of (by, by_w) and `from`; with `is_local`, in the other order. `from` and the result
/// have w last or, with `is_w_first`, first.
constexpr UnitQuaternion rotated(const UnitQuaternion& from, const UnitVector& by, int64_t by_w,
                                 bool is_w_first, bool is_local) {
  const size_t x = is_w_first ? 1 : 0;
  const size_t w = is_w_first ? 0 : 3;
  UnitQuaternion to{};
  to[w] = by_w * from[w];
  for (size_t axis = 0; axis < 3; ++axis) {
    const size_t next = (axis + 1) % 3, last = (axis + 2) % 3;
    const int64_t cross = by[next] * from[x + last] - by[last] * from[x + next];
    to[x + axis] = by_w * from[x + axis] + by[axis] * from[w] + (is_local ? -cross : cross);
    to[w] -= by[axis] * from[x + axis];
  }
  for (int64_t& part : to) part = limit_to_unit(part >> kUnitBits);
  return to;
}

/// Turned about `half_angle` by twice its length in radians. The series holds to 2^-21 for a turn
/// of up to 1.2 radians.
constexpr UnitQuaternion spun(const UnitQuaternion& from, UnitVector half_angle, bool is_w_first,
                              bool is_local) {
  int64_t square = 0;
  for (const int64_t part : half_angle) square += part * part >> kUnitBits;
  const auto term = [&](int64_t inner, int divisor) {
    return kUnit - (square * inner >> kUnitBits) / divisor;
  };
  const int64_t sine_over_angle = term(term(term(kUnit, 42), 20), 6);
  const int64_t cosine = term(term(term(kUnit, 30), 12), 2);
  for (int64_t& part : half_angle) part = part * sine_over_angle >> kUnitBits;
  return rotated(from, half_angle, limit_to_unit(cosine), is_w_first, is_local);
}

}  // namespace snaprelay::codec::records
