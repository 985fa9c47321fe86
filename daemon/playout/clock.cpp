#include "playout/clock.hpp"

#include <algorithm>

namespace snaprelay::playout {
namespace {

constexpr size_t kIntervalStamps = 16;
constexpr Duration kLongestInterval = std::chrono::milliseconds(500);
constexpr Duration kMostJitter = std::chrono::milliseconds(250);
/// Covers the snapshots just beyond the window's slowest.
constexpr Duration kClockMargin = std::chrono::milliseconds(1);
/// The speed changes by the error over this time: 1% for 4 ms.
constexpr Duration kSlewTime = std::chrono::milliseconds(400);
constexpr double kFastestSpeed = 1.25;
/// Catching up on more than this would take seconds, so the clock skips.
constexpr Duration kSkipError = std::chrono::milliseconds(500);

}  // namespace

void Clock::observe(Duration sent_at, Instant now) {
  arrivals_.add(now.time_since_epoch() - sent_at, now);
  const Instant absent_at = render_time_ ? std::min(advanced_at_, now) : now;
  absences_.add(std::max(absent_at.time_since_epoch() - sent_at, arrivals_.fastest()), now);
  measure_interval(sent_at);
}

void Clock::measure_interval(Duration sent_at) {
  const auto place = std::lower_bound(stamps_.begin(), stamps_.end(), sent_at);
  if (place != stamps_.end() && *place == sent_at) return;
  stamps_.insert(place, sent_at);
  if (stamps_.size() > kIntervalStamps) stamps_.erase(stamps_.begin());
  const size_t count = stamps_.size() - 1;
  if (count == 0) return;
  // The median passes over losses and pauses, and follows a new tick rate.
  std::array<Duration, kIntervalStamps> gaps{};
  for (size_t i = 0; i < count; ++i) gaps[i] = stamps_[i + 1] - stamps_[i];
  const size_t middle = (count - 1) / 2;
  std::nth_element(gaps.begin(), gaps.begin() + middle, gaps.begin() + count);
  interval_ = std::min(gaps[middle], kLongestInterval);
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
  const Duration target = now.time_since_epoch() - target_offset(settings);
  if (render_time_) {
    const Duration elapsed = now - advanced_at_;
    const Duration error = target - (*render_time_ + elapsed);
    const double share = std::min(1.0, to_seconds(elapsed) / to_seconds(kSlewTime));
    const double step = std::clamp(to_seconds(elapsed) + share * to_seconds(error), 0.0,
                                   kFastestSpeed * to_seconds(elapsed));
    render_time_ = error > kSkipError ? target : *render_time_ + from_seconds(step);
  } else {
    render_time_ = target;
  }
  advanced_at_ = now;
  return *render_time_;
}

Duration Clock::delay() const {
  if (!render_time_) return {};
  return advanced_at_.time_since_epoch() - *render_time_ - arrivals_.fastest();
}

}  // namespace snaprelay::playout
