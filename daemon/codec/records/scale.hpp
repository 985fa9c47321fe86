#pragma once

#include "codec/records/stats.hpp"

// How a Motion reads a column's bits as amounts, and how it keeps its unit and grid fitting them.
namespace snaprelay::codec::records {

/// The value in the motion's units.
inline int64_t amount_of(const Column& column, const Motion& motion, uint64_t bits) {
  if (motion.is_float != 0) return to_fixed(column.format().split(bits), motion.unit);
  return scale_by(column.as_integer(bits), -motion.unit);
}

/// The change in the motion's units. Integers wrap around at their width.
inline int64_t change_of(const Column& column, const Motion& motion, uint64_t old, uint64_t bits) {
  if (motion.is_float != 0) return amount_of(column, motion, bits) - amount_of(column, motion, old);
  const int64_t change = sign_extend(bits - old, column.width);
  if (motion.unit == kIntegerUnit) return int64_t{limit_change(change)} * 16;
  return scale_by(change, -motion.unit);
}

/// Narrows the grid being learned so that it holds this value.
void sample_grid(Motion& motion, FloatParts value);

/// Ends a window of samples: adopts the grid learned, and moves the unit if changes outgrew it.
void review_scale(const Column& column, ColumnStats& stats, Motion& motion, uint64_t bits);

inline constexpr uint8_t kScaleWindow = 32;

}  // namespace snaprelay::codec::records
