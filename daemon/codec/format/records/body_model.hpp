#pragma once

#include "codec/format/records/context.hpp"
#include "codec/format/records/residual.hpp"

// The models of a body work on three axes at once, in the first three lanes of a vector.
namespace snaprelay::codec::records {

/// A weighted sum of inputs, whose weights learn by normalised least mean squares.
template <size_t kPairs>
class Mix {
 public:
  /// `log_error` is how far off the sum is expected to be.
  Mix(std::array<Weights, kPairs>& weights, const std::array<Words, 2 * kPairs>& inputs,
      int log_error)
      : weights_(weights), shift_(std::clamp((log_error >> 8) - 1, 0, 20)) {
    Words sum{};
#pragma GCC unroll 4
    for (size_t pair = 0; pair < kPairs; ++pair) {
      inputs_[pair] = interleave(scaled(inputs[2 * pair]), scaled(inputs[2 * pair + 1]));
      sum += pair_products(inputs_[pair], load_as<Shorts>(&weights[pair]));
    }
    sum_ = shift_down(shift_down(sum, 11) << shift_, 6);
  }

  Words sum() const { return sum_; }

  /// `boost` is from 0 to 5, and quickens the learning.
  void learn(Words error, int boost) {
    Words energy{};
#pragma GCC unroll 4
    for (Shorts& inputs : inputs_) {
      inputs = lane_clamp(inputs, 2047);
      energy += pair_products(inputs, inputs);
    }
    const Words pace = powers_of(13 * kOctave + 96 * boost - (logs_of((energy >> 2) + 2000) >> 1));
    // Errors have long tails, so only a small one pulls in proportion.
    const Shorts pulls = wrapping_product(lane_clamp(interleave(scaled(error), scaled(error)), 34),
                                          interleave(pace, pace));
#pragma GCC unroll 4
    for (size_t pair = 0; pair < kPairs; ++pair) nudge(weights_[pair], inputs_[pair] * 16, pulls);
  }

 private:
  /// So that the expected error is 32 to 64.
  Words scaled(Words value) const { return shift_down(value << 4, shift_); }

  std::array<Weights, kPairs>& weights_;
  int shift_;
  std::array<Shorts, kPairs> inputs_;
  Words sum_;
};

/// The logarithm of the middle of each bucket, in 16 parts of an unfolded unit.
inline constexpr auto kBucketLogs = [] {
  std::array<int16_t, 16> logs{};
  for (size_t symbol = 0; symbol < kBuckets.size(); ++symbol) {
    logs[symbol] = log_of(8 * kBuckets[symbol].start + (4 << kBuckets[symbol].bits));
  }
  logs[15] = 13 * kOctave;
  return logs;
}();

/// Codes how far a body's values are from their predictions. It expects each error's size from what
/// is known of the body, and from how its earlier values came out.
template <typename Coder>
class BodyErrors {
 public:
  BodyErrors(Coder& coder, const TableContext& context, BodyStats& stats, ModeStats& mode,
             Shorts known)
      : coder_(coder), context_(context), stats_(stats), mode_(mode) {
    const Shorts centres = load_as<Shorts>(&mode.centres);
    const int rate = std::min(top_bit(uint64_t{mode.seen} + 1), 7);
    const Shorts moved = saturating_sum(centres, wrapping_difference(known, centres) >> rate);
    std::memcpy(&mode.centres, &moved, sizeof moved);
    known_ = wrapping_difference(known, moved);
    for (size_t half = 0; half < 2; ++half) {
      error_weights_[half] = dot(known_, load_as<Shorts>(&mode.error_weights[half])) >> 12;
    }
  }

  /// The logarithm of the next value's error, in 16 parts of a unit.
  int expected(size_t value) const {
    const int32_t carried = (mode_.latest[value] * latest_ + mode_.earlier[value] * earlier_) >> 12;
    return std::clamp(7 * kOctave + error_weights_[value / 3] + (mode_.bias[value] >> 3) + carried,
                      2 * kOctave, 24 * kOctave);
  }

  /// Three values from `kFirst` on, predicted to be `base` and `target` 16ths.
  template <size_t kFirst>
  Words code(const Column* const* columns, Words base, Words target, Words values) {
    const Words halves = shift_down(target, 3);
    const Words centre = base + shift_down(halves + 1, 1);
    // The nearer neighbour of the centre gets the smaller number.
    const Words flip = 0 - (halves & 1);
    Words miss = flip - ((values - centre) ^ flip);
    Words folded = (miss << 1) ^ shift_down(miss, 31);
    std::array<Span, 3> spans;
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; ++axis) {
      BitMeter meter(coder_, context_, *columns[axis]);
      spans[axis] = code_span(kFirst + axis, folded[axis]);
      meter.add_bits(spans[axis].bits);
    }
    const Words starts = {spans[0].start, spans[1].start, spans[2].start, 0};
    folded = starts + code_offsets(spans, folded - starts);
    if constexpr (Coder::kEncodes) return values;
    miss = (folded >> 1) ^ (0 - (folded & 1));
    return centre + ((flip - miss) ^ flip);
  }

  void learn(int boost) {
    const Shorts pushes =
        lane_min(lane_max(surprises_, splat(-326)), splat(896)) * splat(8 + 3 * boost);
    const Shorts latest = shuffle<7, 8, 9, 10, 11, 12, 13, 14>(Shorts{}, surprises_);
    nudge(mode_.latest, latest * 3, pushes);
    nudge(mode_.earlier, earliers_ * 3, pushes);
    nudge(mode_.bias, splat(2048), pushes);
    nudge(mode_.error_weights[0], known_, splat((pushes[0] + pushes[1] + pushes[2]) >> 1));
    nudge(mode_.error_weights[1], known_, splat((pushes[3] + pushes[4] + pushes[5]) >> 1));
  }

 private:
  /// 2^bits numbers from `start` on.
  struct Span {
    uint32_t start;
    uint32_t bits;
  };

  Span code_span(size_t value, uint32_t folded) {
    const int log_error = expected(value);
    const int half_octaves = (log_error >> 7) - 4;
    const int shift = std::max((half_octaves >> 1) - 4, 0);
    Distribution& shape =
        stats_.errors[value][(std::min(half_octaves >> 1, 5) << 1) + (half_octaves & 1)];
    const uint32_t symbol = coder_.symbol(shape, kBucketOf[std::min(folded >> shift, 512U)]);
    earliers_[value] = static_cast<int16_t>(earlier_);
    earlier_ += latest_;
    latest_ = std::clamp(kBucketLogs[symbol] + shift * kOctave - log_error, -326, 2047);
    surprises_[value] = static_cast<int16_t>(latest_);
    if (symbol == 15) [[unlikely]] {
      const uint32_t top = coder_.uniform(top_bit(folded | 1), 32);
      return {1U << top, top};
    }
    return {uint32_t{kBuckets[symbol].start} << shift,
            static_cast<uint32_t>(kBuckets[symbol].bits + shift)};
  }

  /// All three at once if they are short, which saves the decoder two divisions.
  Words code_offsets(const std::array<Span, 3>& spans, Words offsets) {
    const uint32_t first = spans[0].bits;
    const uint32_t second = spans[1].bits;
    const uint32_t total = first + second + spans[2].bits;
    if (total > 24) [[unlikely]] {
      for (size_t axis = 0; axis < 3; ++axis) {
        offsets[axis] = code_bits(coder_, offsets[axis], spans[axis].bits);
      }
      return offsets & Words{~0U, ~0U, ~0U, 0};
    }
    const uint32_t all =
        coder_.few_bits(offsets[0] | (offsets[1] | offsets[2] << second) << first, total);
    return Words{all & ((1U << first) - 1), (all >> first) & ((1U << second) - 1),
                 all >> (first + second), 0};
  }

  Coder& coder_;
  const TableContext& context_;
  BodyStats& stats_;
  ModeStats& mode_;
  Shorts known_;
  std::array<int32_t, 2> error_weights_;
  /// A surprise is how much larger an error was than expected. These are the latest, the sum of
  /// those before it, and for each value its own and what that sum was.
  int32_t latest_ = 0;
  int32_t earlier_ = 0;
  Shorts surprises_{};
  Shorts earliers_{};
};

}  // namespace snaprelay::codec::records
