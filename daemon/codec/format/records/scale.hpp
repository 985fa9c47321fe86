#pragma once

#include <numeric>

#include "codec/format/records/stats.hpp"

// How a MotionStats reads a column's bits as amounts, and how it keeps its unit and grid fitting
// them.
namespace snaprelay::codec::records {

/// The value in the motion's units.
inline int64_t amount_of(const Column& column, const MotionStats& motion, uint64_t bits) {
  if (motion.is_float != 0) return to_fixed(column.split(bits), motion.unit);
  return scale_by(column.as_integer(bits), -motion.unit);
}

/// The change in the motion's units. `place` is the amount of `old`. Integers wrap around at their
/// width.
inline int64_t change_of(const Column& column, const MotionStats& motion, uint64_t old,
                         int64_t place, uint64_t bits) {
  if (motion.is_float != 0) return amount_of(column, motion, bits) - place;
  const int64_t change = sign_extend(bits - old, column.width);
  if (motion.unit == kIntegerUnit) return int64_t{limit_change(change)} * 16;
  return scale_by(change, -motion.unit);
}

/// Narrows the grid being learned so that it holds this value.
inline void sample_grid(MotionStats& motion, FloatParts value) {
  Grid& grid = motion.next_grid;
  const int zeros = __builtin_ctzll(value.mantissa);
  const uint64_t odd = value.mantissa >> zeros;
  const auto exponent = static_cast<int16_t>(value.exponent + zeros);
  const auto top = static_cast<int16_t>(value.exponent + kMantissaTop);
  if (motion.samples++ == 0) {
    grid = {odd > UINT32_MAX ? 1 : static_cast<uint32_t>(odd), exponent, top};
    return;
  }
  if (grid.odd != 1 && odd % grid.odd != 0) grid.odd = std::gcd<uint64_t>(grid.odd, odd);
  grid.exponent = std::min(grid.exponent, exponent);
  grid.top = std::max(grid.top, top);
}

/// Ends a window of samples: adopts the grid learned, and moves the unit if changes outgrew it.
void review_scale(const Column& column, ColumnStats& stats, MotionStats& motion, uint64_t bits);

/// Enough samples that a grid seldom holds them all by chance.
inline constexpr uint8_t kScaleWindow = 32;

}  // namespace snaprelay::codec::records
