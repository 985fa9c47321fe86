#include "session/history/cadence.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::history {
namespace {

using namespace std::chrono_literals;

/// Slower than this, a tick cannot be told from a keep-alive.
constexpr uint32_t kFewestTicksPerSecond = 4;
/// A regular second's longest gap is at most two mean gaps and this.
constexpr Duration kRegularSlack = 30ms;
/// A pause is one and a half times the usual longest gap, and this.
constexpr Duration kPauseMargin = 90ms;
/// A sender that has paused of its own accord must then tick three times as long as it did before
/// that, within these bounds, to be believed.
constexpr int kSecondsNeededFactor = 3;
constexpr int kFewestSecondsNeeded = 15;
constexpr int kMostSecondsNeeded = 60;
/// What a long steady run earns outlasts half a minute of irregular seconds.
constexpr int kMostSteadySeconds = 120;
constexpr int kIrregularSecondCost = 2;
constexpr int kMostBrokenPatterns = 20;
/// The weight of each second in the usual figures.
constexpr float kCadenceSmoothing = 0.25F;

/// Within a tick at 20 Hz, or a tenth.
bool alike(Duration one, Duration other) {
  return std::chrono::abs(one - other) <= std::max<Duration>(55ms, one / 10);
}

void smooth(float& usual, double sample) {
  const auto next = static_cast<float>(sample);
  usual = usual == 0 ? next : usual + kCadenceSmoothing * (next - usual);
}

}  // namespace

void Cadence::note_pause(Duration gap, Instant end) {
  const Duration period = end - std::exchange(pause_end_, end);
  // A sender that is quiet for most of each period is sending in bursts.
  const bool like = alike(gap, pause_length_) && gap <= period * 2 / 3;
  if (like && (like_pauses_ == 1 || alike(period, pause_period_))) {
    like_pauses_ = std::min<int>(like_pauses_ + 1, UINT8_MAX);
  } else {
    if (like_pauses_ > 0) broken_patterns_ = std::min(broken_patterns_ + 1, kMostBrokenPatterns);
    // Pauses of all lengths suggest a sender that only seemed steady.
    if (like_pauses_ > 0 && !like && steady_) credit(-1);
    like_pauses_ = like ? 2 : 1;
  }
  pause_length_ = gap;
  pause_period_ = period;
  if (steady()) return;
  const int needed = std::max<int>(kSecondsNeededFactor * steady_seconds_, seconds_needed_);
  seconds_needed_ = std::clamp(needed, kFewestSecondsNeeded, kMostSecondsNeeded);
  steady_seconds_ = 0;
}

Duration Cadence::close_second(Instant now) {
  const Duration ended = std::exchange(longest_, {});
  const Duration longest = std::max(ended, open_gap(now));
  const uint32_t ticks = std::exchange(ticks_, 0);
  if (!steady_) smooth(ticks_per_second_, ticks);
  const bool regular =
      ticks >= kFewestTicksPerSecond && ended <= 2 * Duration(1s) / ticks + kRegularSlack;
  // Long gaps are a slow tick if they are regular, and no faster tick is known.
  const bool slow_tick = !steady_ && regular && longest <= ended;
  if (longest >= pause_ && !slow_tick) return longest;
  if (steady_) smooth(ticks_per_second_, ticks);
  credit(regular ? 1 : -kIrregularSecondCost);
  smooth(usual_longest_seconds_, to_seconds(ended));
  pause_ = std::max(kShortestPause, from_seconds(1.5 * usual_longest_seconds_) + kPauseMargin);
  return longest;
}

// A sender that is believed may lose some credit before it is doubted.
void Cadence::credit(int seconds) {
  steady_seconds_ = std::clamp(steady_seconds_ + seconds, 0, kMostSteadySeconds);
  steady_ = steady_seconds_ >= (steady_ ? seconds_needed_ / 2 : seconds_needed_);
}

}  // namespace snaprelay::history
