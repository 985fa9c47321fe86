#include "playout/dejitter.hpp"

#include <algorithm>

namespace snaprelay::playout {
namespace {

/// Covers the frames just beyond the window's slowest, and the stamps' rounding.
constexpr Duration kReleaseMargin = std::chrono::milliseconds(1);
/// One frame says nothing about jitter, and coming down later disturbs less than underruns do.
constexpr Duration kFirstHold = std::chrono::milliseconds(15);
/// The most by which slewing changes one gap of a steady stream.
constexpr Duration kMaxGapChange = std::chrono::milliseconds(1);
/// Needless delay beyond this is worse than uneven gaps, and halves about every 150 ms. Gaps then
/// shrink by a third at most.
constexpr Duration kTolerableExcess = std::chrono::milliseconds(20);
constexpr Duration kExcessDecayTime = std::chrono::milliseconds(200);
/// After such a silence there is no cadence to keep.
constexpr Duration kIdleGap = std::chrono::milliseconds(500);
/// For each frame number: too little to matter as time, and enough to survive rounding.
constexpr Duration kTieBreak = std::chrono::nanoseconds(4);

}  // namespace

Dejitter::Release Dejitter::schedule(const Delivery& delivery, Instant now) {
  if (delivery.steps_back_from(newest_)) reset();
  const bool first = transit_.empty();
  if (first || delivery.number > newest_.number) newest_ = delivery;
  const Duration sent_at = delivery.sent_at + kTieBreak * static_cast<int64_t>(delivery.number);
  const Duration transit = now.time_since_epoch() - sent_at;
  transit_.add(transit, now, delivery.repaired);
  if (first) {
    offset_ = transit + fixed_.value_or(kFirstHold);
    marks_[0].sent_at = sent_at;
  }
  const bool in_order = sent_at >= marks_[0].sent_at;
  if (in_order) slew(sent_at - marks_[0].sent_at);

  const Duration hold = in_order ? offset_ - transit : between_neighbours(sent_at) - now;
  const Duration longest = fixed_.value_or(Duration{}) + kMaxAutoDelay;
  Release release{now + std::clamp(hold, Duration{}, longest), hold < Duration{}};
  if (in_order) {
    release.at = std::max(release.at, marks_[0].release);
    std::shift_right(marks_.begin(), marks_.end(), 1);
    marks_[0] = {sent_at, release.at};
    if (first) marks_.fill(marks_[0]);
  }
  release.underrun = release.underrun && release.at == now;
  return release;
}

// The offset has slewed since its neighbours came, and by today's it could pass one of them.
Instant Dejitter::between_neighbours(Duration sent_at) const {
  for (size_t i = 1; i < marks_.size(); ++i) {
    const Mark &newer = marks_[i - 1], &older = marks_[i];
    if (older.sent_at > sent_at) continue;
    const double share =
        to_seconds(sent_at - older.sent_at) / to_seconds(newer.sent_at - older.sent_at);
    return older.release + std::chrono::round<Duration>((newer.release - older.release) * share);
  }
  return marks_.back().release - (marks_.back().sent_at - sent_at);
}

Duration Dejitter::delay() const {
  return transit_.empty() ? Duration{} : std::max(offset_ - transit_.fastest(), Duration{});
}

Duration Dejitter::target_offset() const {
  if (fixed_) return transit_.fastest() + *fixed_;
  return std::min(transit_.slowest() + kReleaseMargin, transit_.fastest() + kMaxAutoDelay);
}

void Dejitter::slew(Duration gap) {
  const Duration error = target_offset() - offset_;
  // Behind even the fastest frame, nothing is held and there is no cadence to keep.
  if (gap >= kIdleGap || offset_ < transit_.fastest() || -error > kMaxAutoDelay) {
    offset_ += error;
    return;
  }
  const double decay = to_seconds(-error - kTolerableExcess) / to_seconds(kExcessDecayTime);
  const Duration most_down = std::min(gap / 32, kMaxGapChange) +
                             from_seconds(to_seconds(gap) * std::clamp(decay, 0.0, 1.0 / 3));
  offset_ += std::clamp(error, -most_down, std::min(gap / 16, kMaxGapChange));
}

}  // namespace snaprelay::playout
