#pragma once

#include "session/history/cause.hpp"
#include "session/history/second.hpp"

namespace snaprelay::history {

/// A second's evidence for each cause, or below 0 against it. A sum of 1 proves the cause.
class Scores {
 public:
  double& operator[](Cause cause) { return scores_[static_cast<size_t>(cause)]; }
  double operator[](Cause cause) const { return scores_[static_cast<size_t>(cause)]; }

 private:
  std::array<double, kCauses> scores_{};
};

/// Weighs each second against the session's usual figures. One fault shows in several figures, as
/// a blackout does in loss and in gaps, so the causes that explain others go first.
class Scorer {
 public:
  /// `inbound` is the way that datagrams from the network travel.
  explicit Scorer(Direction inbound) : inbound_(inbound) {}

  Scores score(const Second& second);
  /// Of `high_latency` or `jitter`; otherwise 0.
  Span usual(Cause cause) const;

 private:
  /// A mean over the latest calm seconds.
  struct Baseline {
    void learn(double sample_ms, uint32_t count);
    bool known() const;

    float ms = 0;
    uint16_t samples = 0;
    /// How long the figure has been above it.
    uint16_t seconds_above = 0;
  };

  double score_jitter(const Second& second);
  double score_latency(const Second& second, bool jittery);

  Baseline rtt_;
  Baseline jitter_;
  Direction inbound_;
  /// For how many more seconds the figures still show an overload, impairment or a silence.
  uint8_t relay_masks_ = 0;
  uint8_t network_masks_ = 0;
};

}  // namespace snaprelay::history
