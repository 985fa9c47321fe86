#include "codec/format/records/scale.hpp"

namespace snaprelay::codec::records {
namespace {

/// Floats that need more bits than this on their grid are better coded as floats.
constexpr int kMaxGridBits = 20;

int log_of_step(const Grid& grid) { return grid.exponent + top_bit(grid.odd); }

void set_unit(MotionStats& motion, int wanted) {
  const int unit = std::clamp(wanted, -kMaxExponent, kMaxExponent);
  const int shift = motion.unit - unit;
  if (shift == 0) return;
  for (int16_t* level : {&motion.change_level, &motion.error_level}) {
    *level = static_cast<int16_t>(std::clamp(*level + shift * kOctave, 0, kMaxLog));
  }
  motion.least = motion.most = 0;
  motion.rate_gain = 0;
  motion.unit = static_cast<int16_t>(unit);
}

void review_grid(MotionStats& motion) {
  const Grid& seen = motion.next_grid;
  const bool fails = motion.grid_misses > kScaleWindow / 4;
  const bool is_grid = seen.top - log_of_step(seen) < kMaxGridBits;
  if (is_grid && (fails || log_of_step(seen) > log_of_step(motion.grid))) motion.grid = seen;
  if (!is_grid && fails) motion.grid = {1, seen.top, seen.top};
  motion.grid.top = seen.top;
}

}  // namespace

void review_scale(const Column& column, ColumnStats& stats, MotionStats& motion, uint64_t bits) {
  int finest = kIntegerUnit;
  if (motion.is_float != 0) {
    const bool was_on_grid = motion.grid_misses <= kScaleWindow / 4;
    review_grid(motion);
    const bool on_grid = was_on_grid || motion.grid.exponent != motion.grid.top;
    finest = on_grid ? log_of_step(motion.grid) + kIntegerUnit : -kMaxExponent;
  }
  const int level = motion.change_level / kOctave;
  if (motion.unit < finest || level > 19 || level < 10) {
    set_unit(motion, std::max(finest, motion.unit + level - 15));
  }
  motion.samples = motion.grid_misses = 0;

  if (column.content != Content::word || bits == 0) return;
  const int vote = looks_like_float(bits, column.width) ? 4 : -4;
  stats.float_votes = static_cast<int8_t>(std::clamp(stats.float_votes + vote, -16, 16));
  if ((stats.float_votes > 0) == (motion.is_float != 0)) return;
  motion.is_float ^= 1;
  set_unit(motion, kIntegerUnit);
}

}  // namespace snaprelay::codec::records
