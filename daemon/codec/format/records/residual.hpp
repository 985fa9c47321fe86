#pragma once

#include "codec/format/records/scale.hpp"

// Codes an amount as its distance from a prediction, given how far off that is expected to be.
namespace snaprelay::codec::records {

/// A prediction in the units of a MotionStats.
struct Estimate {
  int32_t change = 0;
  int log_error = 0;
};

struct Bucket {
  uint16_t start;
  uint16_t bits;
};

/// Symbols 0 to 14 of a scaled error; 15 stands for all from 512 up.
inline constexpr std::array<Bucket, 15> kBuckets = {{{0, 0},
                                                     {1, 0},
                                                     {2, 0},
                                                     {3, 0},
                                                     {4, 1},
                                                     {6, 1},
                                                     {8, 2},
                                                     {12, 2},
                                                     {16, 3},
                                                     {24, 3},
                                                     {32, 4},
                                                     {48, 4},
                                                     {64, 6},
                                                     {128, 7},
                                                     {256, 8}}};

inline constexpr auto kBucketOf = [] {
  std::array<uint8_t, 513> table{};
  for (size_t symbol = 0; symbol < kBuckets.size(); ++symbol) {
    for (size_t value = kBuckets[symbol].start; value < 512; ++value) table[value] = symbol;
  }
  table[512] = 15;
  return table;
}();

template <typename Coder>
class AmountCoder {
 public:
  AmountCoder(Coder& coder, TableStats& table, MotionStats& motion)
      : coder_(coder), table_(table), motion_(motion) {}

  /// `wrap` is what wrapping around took off the value. `bits` is not `old`.
  uint64_t code_integer(uint64_t old, uint64_t bits, int width, int64_t wrap, Estimate estimate) {
    const int unit = motion_.unit;
    const int64_t halves =
        unit == kIntegerUnit ? estimate.change >> 3 : scale_by(estimate.change, unit + 1);
    const uint64_t change = static_cast<uint64_t>((halves + 1) >> 1) - wrap;
    const uint64_t flip = 0 - static_cast<uint64_t>(halves & 1);
    const auto fold = [&](uint64_t miss) {
      return fold_sign(sign_extend((miss ^ flip) - flip, width));
    };
    const uint64_t folded = code_except(fold(bits - old - change), fold(0 - change),
                                        estimate.log_error + unit * kOctave);
    return (old + change + ((unfold_sign(folded) ^ flip) - flip)) & low_bits(width);
  }

  /// `target` is the predicted value, in the motion's units.
  uint64_t code_float(FloatFormat format, uint64_t old, uint64_t bits, int64_t target,
                      int log_error) {
    bits = code_float_bits(format, old, bits, target, log_error);
    const FloatParts parts = format.split(bits);
    if (parts.normal) sample_grid(motion_, parts);
    return bits;
  }

  [[gnu::noinline]] uint64_t code_double(uint64_t old, uint64_t bits, int64_t target,
                                         int log_error) {
    return code_float(kFloat64, old, bits, target, log_error);
  }

 private:
  uint64_t code_float_bits(FloatFormat format, uint64_t old, uint64_t bits, int64_t target,
                           int log_error) {
    const FloatParts parts = format.split(bits);
    int64_t steps = 0;
    const bool fits = Coder::kEncodes && (bits == 0 || count_steps(parts, steps));
    motion_.was_on_grid = coder_.bit(motion_.on_grid[motion_.was_on_grid], fits);
    if (motion_.was_on_grid != 0) return code_on_grid(format, old, steps, target, log_error);
    ++motion_.grid_misses;

    const int last_place = top_bit(magnitude(target) | 1) - format.fraction_bits;
    const int coarser = std::max(last_place, 0);
    const int exponent = motion_.unit + coarser;
    steps = to_fixed(parts, exponent);
    if (!coder_.bit(motion_.is_normal, steps != 0 && magnitude(steps) < kMaxFixed / 2)) {
      return code_bits(coder_, bits, format.fraction_bits + format.exponent_bits + 1);
    }
    const auto centre = static_cast<uint64_t>(target >> coarser);
    const uint64_t folded = code_error(fold_sign(steps - centre), log_error - coarser * kOctave);
    steps = static_cast<int64_t>(centre + unfold_sign(folded));
    const int finer = std::max(format.fraction_bits - top_bit(magnitude(steps) | 1), 0);
    const uint64_t size = magnitude(steps) << finer | code_bits(coder_, bits, finer);
    return format.join(steps < 0, size, exponent - finer);
  }

  /// Whether the value is on the grid, and if so how many steps from 0.
  bool count_steps(const FloatParts& parts, int64_t& steps) const {
    const Grid& grid = motion_.grid;
    if (!parts.normal || lowest_exponent(parts) < grid.exponent) return false;
    steps = to_fixed(parts, grid.exponent);
    if (magnitude(steps) >= kMaxFixed / 2) return false;
    if (grid.odd == 1) return true;
    const int64_t multiple = steps;
    steps /= grid.odd;
    return steps * grid.odd == multiple;
  }

  uint64_t code_on_grid(FloatFormat format, uint64_t old, int64_t steps, int64_t target,
                        int log_error) {
    const Grid& grid = motion_.grid;
    int64_t halves = scale_by(target, motion_.unit - grid.exponent + 1);
    if (grid.odd != 1) halves /= grid.odd;
    const auto centre = static_cast<uint64_t>((halves + 1) >> 1);
    const uint64_t flip = 0 - static_cast<uint64_t>(halves & 1);
    const auto fold = [&](uint64_t value) { return fold_sign(((value - centre) ^ flip) - flip); };
    int64_t old_steps = 0;
    const bool old_fits = old == 0 || count_steps(format.split(old), old_steps);
    const int log_steps = log_error + (motion_.unit - grid.exponent) * kOctave - log_of(grid.odd);
    const uint64_t folded =
        code_except(fold(steps), old_fits ? fold(old_steps) : UINT64_MAX, log_steps);
    steps = static_cast<int64_t>(centre + ((unfold_sign(folded) ^ flip) - flip));
    return format.join(steps < 0, magnitude(steps) * grid.odd, grid.exponent);
  }

  /// Leaves no room for `excluded`, the value before the change.
  uint64_t code_except(uint64_t folded, uint64_t excluded, int log_error) {
    folded = code_error(folded - (folded > excluded), log_error);
    return folded + (folded >= excluded);
  }

  /// `log_error` is in the units of `folded`.
  uint64_t code_error(uint64_t folded, int log_error) {
    const int half_octaves = std::clamp((log_error + 256) >> 7, 0, 100);
    const int shift = std::max((half_octaves >> 1) - 3, 0);
    Distribution& shape = half_octaves < 8 ? table_.narrow_errors[half_octaves]
                                           : motion_.wide_errors[half_octaves & 1];
    const uint32_t symbol =
        coder_.symbol(shape, kBucketOf[std::min<uint64_t>(folded >> shift, 512)]);
    if (symbol == 15) [[unlikely]] {
      const int least = shift + 10;
      const int length = least + code_excess(bit_length(folded) - least, 64 - least);
      return code_below_top(coder_, folded, length);
    }
    if (symbol == 0 && shift >= 3) return code_fine(folded, shift);
    const uint64_t start = uint64_t{kBuckets[symbol].start} << shift;
    return start + code_bits(coder_, folded - start, kBuckets[symbol].bits + shift);
  }

  /// From 0 to `most`, with small values cheaper.
  int code_excess(int excess, int most) {
    if (most >= 4 && coder_.few_bits(excess < 4, 1) != 0) return coder_.few_bits(excess, 2);
    return static_cast<int>(coder_.uniform(excess, most + 1));
  }

  /// An error below 2^shift, far less than expected: exact predictions end up here.
  uint64_t code_fine(uint64_t folded, int shift) {
    const int wanted = bit_length(folded);
    const int drop = shift - wanted;
    const int symbol =
        coder_.symbol(motion_.fine_errors, wanted < 4 ? wanted : 4 + std::min(drop, 11));
    if (symbol == 15) return code_bits(coder_, folded, std::max(shift - 11, 0));
    return code_below_top(coder_, folded, symbol < 4 ? symbol : std::max(shift - (symbol - 4), 0));
  }

  Coder& coder_;
  TableStats& table_;
  MotionStats& motion_;
};

}  // namespace snaprelay::codec::records
