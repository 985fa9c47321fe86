#pragma once

#include "codec/format/records/history.hpp"
#include "codec/format/records/residual.hpp"

// Predicts a change, and how far off that will be, with two linear models that learn as they go.
namespace snaprelay::codec::records {

/// What is known before a change is coded. Changes are in the units of the column's MotionStats.
struct PredictorInputs {
  /// The change if the record carried on as it was.
  int32_t expected = 0;
  /// Changes that may be worth adding to that, in part.
  std::array<Ints, 2> changes = {};
  /// Logarithms of sizes that the error may grow with.
  Shorts sizes = {};
};

/// How the errors of the record being coded compare with what was expected.
struct ErrorFeedback {
  /// Of the latest column, against its prediction.
  int latest = 0;
  /// Summed over the columns, against their predictions and their usual errors.
  int sum = 0;
  int roughness = 0;
};

class Predictor {
 public:
  Predictor(MotionStats& motion, size_t regime, const PredictorInputs& inputs)
      : motion_(motion), regime_(motion.regimes[regime]), sizes_(inputs.sizes) {
    const int32_t log_error = dot(sizes_, load_as<Shorts>(&regime_.error)) >> 12;
    estimate_.log_error = std::clamp(motion.error_level + (regime_.error_bias >> 3) + log_error,
                                     2 * kOctave, 26 * kOctave);
    // Scales the expected error to 64 or so.
    shift_ = (estimate_.log_error >> 8) - 2;
    const auto scaled = [&](Ints changes) { return Ints(shift_down(Words(changes) << 4, shift_)); };
    changes_ = narrow(scaled(inputs.changes[0]), scaled(inputs.changes[1]));
    const int64_t sum = dot(changes_, load_as<Shorts>(&regime_.change));
    estimate_.change = limit_change(inputs.expected + (sum * (int64_t{1} << shift_) >> 16));
  }

  Estimate estimate() const { return estimate_; }

  /// Returns the logarithm of the error.
  int learn(int32_t change, ErrorFeedback& feedback) {
    const int32_t error = change - estimate_.change;
    const int boost = 5 - top_bit(regime_.seen / 16 + 1);
    regime_.seen += regime_.seen < 512;
    const int log_error = log_of(size_of(error) + 6 + (8 << shift_ >> 4));
    const int miss = log_error - estimate_.log_error;
    const int push = std::clamp(miss, -640, 640) * (7 + 4 * boost);
    // Normalised least mean squares. Errors have long tails, so only a small one pulls in
    // proportion.
    const Shorts changes = lane_clamp(changes_, 2047);
    const int pace = (3 + 4 * boost) * 1024 >> (top_bit(dot(changes, changes) + 4096) / 2);
    const auto pull = static_cast<int>(std::clamp<int64_t>(int64_t{error} * 16 >> shift_, -16, 16));
    nudge(regime_.change, changes * 16, splat(pull * pace));
    nudge(regime_.error, sizes_, splat(push));
    regime_.error_bias =
        static_cast<int16_t>(std::clamp(regime_.error_bias + ((push + 32) >> 6), -32000, 32000));
    feedback.latest = miss;
    feedback.sum += (miss - (feedback.sum >> 2));
    feedback.roughness += (log_error - motion_.error_level - feedback.roughness) >> 1;
    motion_.error_level += (log_error - motion_.error_level + 64) >> 7;
    return log_error;
  }

 private:
  MotionStats& motion_;
  Regime& regime_;
  Shorts sizes_;
  Shorts changes_;
  int shift_;
  Estimate estimate_;
};

}  // namespace snaprelay::codec::records
