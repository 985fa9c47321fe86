#pragma once

#include "codec/records/history.hpp"
#include "codec/records/residual.hpp"

// Predicts a change, and how far off that will be, with two linear models that learn as they go.
namespace snaprelay::codec::records {

/// What is known before a change is coded. Changes are in the units of the column's Motion.
struct Cues {
  /// The change if the record carried on as it was.
  int32_t expected = 0;
  /// Changes that may be worth adding to that, in part.
  std::array<int32_t, 16> changes = {};
  /// Logarithms of sizes that the error may grow with.
  std::array<int16_t, 16> sizes = {};
};

/// How the errors of the record being coded compare with what was expected.
struct Surprise {
  /// Of the latest column, against its prediction.
  int latest = 0;
  /// Summed over the columns, against their predictions and their usual errors.
  int sum = 0;
  int roughness = 0;
};

class Predictor {
 public:
  Predictor(Motion& motion, size_t regime, const Cues& cues)
      : motion_(motion), regime_(motion.regimes[regime]) {
    int32_t log_error = 0;
    for (size_t half = 0; half < 2; ++half) {
      sizes_[half] = load_as<Shorts>(&cues.sizes[8 * half]);
      log_error += dot(sizes_[half], regime_.error[half]) >> 12;
    }
    estimate_.log_error = std::clamp(motion.error_level + (regime_.error_bias >> 3) + log_error,
                                     2 * kOctave, 26 * kOctave);
    // Scales the expected error to 64 or so.
    shift_ = (estimate_.log_error >> 8) - 2;
    int64_t sum = 0;
    for (size_t half = 0; half < 2; ++half) {
      const auto scaled = [&](size_t at) {
        return (load_as<Ints>(&cues.changes[at]) * 16) >> shift_;
      };
      changes_[half] = narrow(scaled(8 * half), scaled(8 * half + 4));
      sum += dot(changes_[half], regime_.change[half]);
    }
    estimate_.change =
        limit_change(cues.expected + regime_.drift + (sum * (int64_t{1} << shift_) >> 16));
  }

  Estimate estimate() const { return estimate_; }

  /// Returns the logarithm of the error.
  int learn(int32_t change, Surprise& surprise) {
    const int32_t error = change - estimate_.change;
    const int pace = 8 + (24 >> (regime_.seen >> 6));
    regime_.seen += regime_.seen < (8 << 6);

    const auto pull =
        static_cast<int>(std::clamp<int64_t>(int64_t{error} * 16 >> shift_, -96, 96)) * pace;
    const int log_error = log_of(size_of(error) + 6 + (8 << shift_ >> 4));
    const int miss = log_error - estimate_.log_error;
    const int push = std::clamp(miss, -640, 640) * pace;
    for (size_t half = 0; half < 2; ++half) {
      regime_.change[half] = saturating_sum(
          regime_.change[half],
          rounded_product(lane_clamp(changes_[half], 400) * (int16_t)32, splat(pull)));
      regime_.error[half] =
          saturating_sum(regime_.error[half], rounded_product(sizes_[half], splat(push * 8 >> 3)));
    }
    regime_.drift = limit_change(regime_.drift + ((pull * (int64_t{1} << shift_) >> 14) + 1) / 2);
    regime_.error_bias = static_cast<int16_t>(
        std::clamp(regime_.error_bias + ((push + (1 << 6 >> 1)) >> 6), -32000, 32000));
    surprise.latest = miss;
    surprise.sum += (miss - (surprise.sum >> 2));
    surprise.roughness += (log_error - motion_.error_level - surprise.roughness) >> 1;
    motion_.error_level += (log_error - motion_.error_level + (1 << 7 >> 1)) >> 7;
    return log_error;
  }

 private:
  Motion& motion_;
  Regime& regime_;
  std::array<Shorts, 2> changes_;
  std::array<Shorts, 2> sizes_;
  int shift_;
  Estimate estimate_;
};

}  // namespace snaprelay::codec::records
