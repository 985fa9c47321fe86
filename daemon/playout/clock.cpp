#include "playout/clock.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::playout {
namespace {

/// Enough for a median that passes over a burst of loss, and a quarter of a second at 60 Hz.
constexpr size_t kIntervalMoments = 16;
/// A steady stream may be as slow as 1 Hz. One that is sent on change is not worth such a wait.
constexpr Duration kLongestSteadyInterval = std::chrono::milliseconds(1250);
constexpr Duration kLongestInterval = std::chrono::milliseconds(500);
/// The spare tick absorbs a snapshot that left up to a third of a tick late, with no more delay.
constexpr int kAbsorbedLatenessDivisor = 3;
/// Later frames than this are of no use to a game.
constexpr Duration kMostJitter = std::chrono::milliseconds(250);
/// Covers the snapshots just beyond the window's slowest.
constexpr Duration kClockMargin = std::chrono::milliseconds(1);
/// The speed changes by the error over this time: 1% for 4 ms.
constexpr Duration kSlewTime = std::chrono::milliseconds(400);
/// A clock that is further behind than jitter explains catches up four times as fast.
constexpr Duration kUsualError = std::chrono::milliseconds(20);
constexpr int kCatchUpFactor = 4;
/// Faster looks like fast-forward.
constexpr double kFastestSpeed = 1.25;
/// Catching up on more than this would take seconds, so the clock skips.
constexpr Duration kSkipError = std::chrono::milliseconds(500);
/// Less is slewed away within a few frames.
constexpr Duration kRewindError = std::chrono::milliseconds(100);

}  // namespace

void Clock::observe(Duration moment, const Delivery& delivery, Instant now) {
  const Duration sent_at =
      std::clamp(delivery.sent_at, moment, moment + interval_ / kAbsorbedLatenessDivisor);
  arrivals_.add(now.time_since_epoch() - sent_at, now, delivery.repaired);
  const Instant absent_at = render_time_ ? std::min(advanced_at_, now) : now;
  absences_.add(std::max(absent_at.time_since_epoch() - sent_at, arrivals_.fastest()), now,
                delivery.repaired);
  measure_interval(moment);
}

void Clock::measure_interval(Duration moment) {
  const auto place = std::lower_bound(moments_.begin(), moments_.end(), moment);
  if (place != moments_.end() && *place == moment) return;
  moments_.insert(place, moment);
  if (moments_.size() > kIntervalMoments) moments_.erase(moments_.begin());
  const size_t count = moments_.size() - 1;
  if (count == 0) return;
  // The median passes over losses and pauses, and follows a new tick rate.
  std::array<Duration, kIntervalMoments> gaps{};
  for (size_t i = 0; i < count; ++i) gaps[i] = moments_[i + 1] - moments_[i];
  std::sort(gaps.begin(), gaps.begin() + count);
  const Duration median = gaps[(count - 1) / 2];
  const bool steady = median <= kLongestSteadyInterval && median - gaps[0] <= median / 8;
  interval_ = steady ? median : std::min(median, kLongestInterval);
}

Duration Clock::target_offset(const Settings& settings) const {
  const Duration fastest = arrivals_.fastest();
  if (settings.fixed_delay) return fastest + *settings.fixed_delay;
  if (settings.strategy == Strategy::extrapolate) return fastest;
  return std::clamp(absences_.slowest(), fastest, fastest + kMostJitter) + kClockMargin +
         from_seconds(settings.buffer_ticks * to_seconds(interval_));
}

Duration Clock::advance(const Settings& settings, Instant now) {
  if (render_time_ && now <= advanced_at_) return *render_time_;
  SNAPRELAY_ASSERT(!moments_.empty());
  // The delay is not known before the second snapshot, and one that is too short could only be
  // mended by standing still later.
  const bool waits =
      moments_.size() == 1 && !settings.fixed_delay && settings.strategy != Strategy::extrapolate;
  const Duration target = now.time_since_epoch() - target_offset(settings);
  if (render_time_) {
    const Duration elapsed = now - advanced_at_;
    const Duration error = target - (*render_time_ + elapsed);
    const Duration slew_time = error > kUsualError ? kSlewTime / kCatchUpFactor : kSlewTime;
    const double share = std::min(1.0, to_seconds(elapsed) / to_seconds(slew_time));
    const double step = std::clamp(to_seconds(elapsed) + share * to_seconds(error), 0.0,
                                   kFastestSpeed * to_seconds(elapsed));
    render_time_ = error > kSkipError ? target : *render_time_ + from_seconds(step);
  } else {
    render_time_ = target;
  }
  if (waits) render_time_ = std::min(*render_time_, moments_[0]);
  advanced_at_ = now;
  return *render_time_;
}

void Clock::rewind_to(Duration moment, const Settings& settings) {
  const Duration target = advanced_at_.time_since_epoch() - target_offset(settings);
  if (!render_time_ || *render_time_ - target <= kRewindError) return;
  render_time_ = std::min(*render_time_, std::max(moment, target));
}

Duration Clock::delay() const {
  if (!render_time_) return {};
  return advanced_at_.time_since_epoch() - *render_time_ - arrivals_.fastest();
}

}  // namespace snaprelay::playout
