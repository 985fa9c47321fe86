#include "link/repair/loss_estimate.hpp"

#include <algorithm>

namespace snaprelay::link {
namespace {

/// Long enough that 5% loss never looks like less than 2%; short enough to forget within seconds.
constexpr double kSlowWindowPackets = 512;
constexpr double kFastWindowPackets = 64;
/// An outage is one event. Counted in full, it would pass for heavy loss long after it ended.
constexpr size_t kLongestCountedRun = 4;
/// The pattern is judged by about this many runs, so that a change shows within seconds.
constexpr double kPatternWindowRuns = 12;
/// Counted as single losses, so that one pair of losses does not make a pattern.
constexpr double kPatternPriorLosses = 2;
/// By how much a loss must be likelier after another than at large, for the path to begin and to
/// go on counting as bursty. Bursts of 3 give about 0.5.
constexpr double kBurstyFrom = 0.28;
constexpr double kBurstyUntil = 0.15;

}  // namespace

void LossEstimate::add(bool lost) {
  has_seen_loss_ |= lost;
  run_ = lost ? run_ + 1 : 0;
  if (run_ > kLongestCountedRun) return;
  const double sample = lost ? 1 : 0;
  slow_packets_ = std::min(slow_packets_ + 1, kSlowWindowPackets);
  slow_rate_ += (sample - slow_rate_) / slow_packets_;
  fast_rate_ += (sample - fast_rate_) / kFastWindowPackets;

  const double decay = 1 - 1 / (run_ == 1 ? kPatternWindowRuns : kSlowWindowPackets);
  first_losses_ = first_losses_ * decay + (run_ == 1 ? 1 : 0);
  repeated_losses_ = repeated_losses_ * decay + (run_ > 1 ? 1 : 0);
  const double repeat_chance =
      repeated_losses_ / (first_losses_ + repeated_losses_ + kPatternPriorLosses);
  bursty_ = repeat_chance - slow_rate_ > (bursty_ ? kBurstyUntil : kBurstyFrom);
}

double LossEstimate::rate() const {
  // Two losses close together happen on any path, so only what goes beyond them counts at once.
  return std::max(slow_rate_, fast_rate_ - 2 / kFastWindowPackets);
}

}  // namespace snaprelay::link
