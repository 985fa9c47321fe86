#pragma once

#include "codec/format/records/context.hpp"
#include "codec/format/records/scale.hpp"

// What hints let a predictor do (version 2). Each `code_` function tries a shortcut for a column
// that has changed, and returns whether it gave `bits`.
namespace snaprelay::codec::records {

/// Over the ticks of a step, how far a rate's mean takes a value, and half its change would.
struct Drift {
  int64_t mean = 0;
  int64_t change = 0;
};

/// In units of 2^unit.
inline Drift drift_by_rate(const Column& rate, const RateHint& hint, uint64_t old, uint64_t now,
                           uint32_t ticks, int unit) {
  constexpr int64_t kMost = int64_t{1} << 30;
  int64_t before = 0;
  int64_t after = 0;
  int exponent = 0;
  if (rate.content == Content::floating) {
    const FloatParts first = rate.split(old), second = rate.split(now);
    exponent = std::max(first.exponent, second.exponent) + kMantissaTop - 29;
    before = to_fixed(first, exponent);
    after = to_fixed(second, exponent);
  } else {
    before = std::clamp(rate.as_integer(old), -kMost, kMost) - hint.zero;
    after = std::clamp(rate.as_integer(now), -kMost, kMost) - hint.zero;
  }
  const Real gain = Real::of((hint.gain.mantissa >> 32) * ticks, hint.gain.exponent + 32, false);
  const auto factor = static_cast<int64_t>(gain.mantissa >> 36) * (hint.gain.negative ? -1 : 1);
  const int shift = gain.exponent + 36 + exponent - 1 - unit;
  return {scale_by((after + before) * factor, shift), scale_by((after - before) * factor, shift)};
}

/// Marks in Move::error, where 1 stands for a value that kept its speed.
inline constexpr int16_t kWasCommon = 2;
inline constexpr int16_t kCoasted = 3;
/// Adding a step more often than this is not tried, which bounds the work.
inline constexpr uint32_t kMaxAccumulatedTicks = 64;

template <typename Coder>
class ShortcutCoder {
 public:
  ShortcutCoder(Coder& coder, const TableContext& context, const Column& column, const Move& last)
      : coder_(coder), context_(context), column_(column), last_(last) {}

  bool code_common(uint64_t& bits) {
    const std::vector<uint64_t>& common = context_.plan.hints.fields[column_.field].common;
    const size_t known = Coder::kEncodes ? std::ranges::find(common, bits) - common.begin() : 0;
    const size_t context = last_.error == 0 ? 0 : last_.error == kWasCommon ? 1 : 2;
    const uint32_t symbol =
        coder_.symbol(context_.stats.commons[context_.plan.first_common + column_.common][context],
                      known < common.size() ? known + 1 : 0);
    if (symbol == 0 || symbol > common.size()) return false;
    bits = common[symbol - 1];
    return true;
  }

  /// A float whose float rate has stayed the same: `x += v * dt` in every tick, to the last bit.
  bool code_accumulated(Real rate, Real gain, uint32_t ticks, uint64_t old, uint64_t& bits) {
    if (ticks > kMaxAccumulatedTicks) return false;
    const FloatFormat format = column_.format();
    const uint64_t exact = accumulate(format, old, rounded(format, rate * gain), ticks);
    if (!coder_.bit(context_.hinted->accumulates[last_.error == kCoasted], bits == exact))
      return false;
    bits = exact;
    return true;
  }

  /// An integer whose rate has stayed the same is off only by rounding: the rate's, which is the
  /// same in every step, and its own, of which a part comes back in the next. `expected`, `speed`
  /// and `bias`, which is the mean of the first, are in 16 parts.
  bool code_coasting(int32_t expected, int32_t speed, uint64_t old, uint64_t& bits, int32_t& bias) {
    const bool coasted = last_.error == kCoasted && size_of(speed - expected) < 64;
    bias = coasted ? last_.turn : 0;
    const int32_t target = expected + bias - (coasted ? (speed - expected - bias) * 7 / 16 : 0);
    const int32_t centre = (target + 8) >> 4;
    const int32_t offset = target - 16 * centre;
    const uint64_t flip = mask_if(offset < 0);
    const uint64_t folded =
        fold_sign(sign_extend(((bits - old - centre) ^ flip) - flip, column_.width));
    const size_t context = (coasted ? 0 : last_.error == 0 ? 3 : 6) + size_of(offset) / 3;
    const uint32_t symbol =
        coder_.symbol(context_.hinted->coasting[context], std::min<uint64_t>(folded, 15));
    if (symbol == 15) return false;
    const auto change = static_cast<int32_t>(centre + ((unfold_sign(symbol) ^ flip) - flip));
    bits = (old + change) & low_bits(column_.width);
    bias += (16 * change - expected - bias) / (coasted ? 3 : 4);
    return true;
  }

 private:
  Coder& coder_;
  const TableContext& context_;
  const Column& column_;
  const Move& last_;
};

/// How many ticks a record's step took: within 128 of the `usual`, and often as many as the record
/// before it took.
template <typename Coder>
uint32_t code_ticks(Coder& coder, HintedStats& stats, uint32_t usual, uint32_t before,
                    uint32_t ticks) {
  if (coder.bit(stats.same_ticks, ticks == before)) return before;
  const auto wanted =
      static_cast<uint32_t>(std::clamp<int64_t>(int64_t{ticks} - usual + 128, 0, 255));
  const uint32_t high = coder.symbol(stats.ticks_high, wanted >> 4);
  const uint32_t low = coder.symbol(stats.ticks_low[high == 7   ? 0
                                                    : high == 8 ? 1
                                                                : 2],
                                    wanted & 15);
  return std::clamp<int64_t>(int64_t{usual} + 16 * high + low - 128, 1, kMaxTicks);
}

}  // namespace snaprelay::codec::records
