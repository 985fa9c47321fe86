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
constexpr Duration kIdleGap = std::chrono::milliseconds(500);

}  // namespace

Dejitter::Release Dejitter::schedule(Duration sent_at, Instant now) {
  const bool first = transit_.empty();
  const Duration transit = now.time_since_epoch() - sent_at;
  transit_.add(transit, now);
  if (first) {
    offset_ = transit + fixed_.value_or(kFirstHold);
    newest_stamp_ = sent_at;
  }
  const bool in_order = sent_at >= newest_stamp_;
  if (in_order) slew(sent_at - newest_stamp_);

  const Duration hold = offset_ - transit;
  const Duration longest = fixed_.value_or(Duration{}) + kMaxAutoDelay;
  Release release{now + std::clamp(hold, Duration{}, longest), hold < Duration{}};
  if (in_order) {
    release.at = std::max(release.at, newest_release_);
    newest_release_ = release.at;
    newest_stamp_ = sent_at;
  }
  release.underrun = release.underrun && release.at == now;
  underruns_ += release.underrun;
  return release;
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
  offset_ +=
      std::clamp(error, -std::min(gap / 32, kMaxGapChange), std::min(gap / 16, kMaxGapChange));
}

}  // namespace snaprelay::playout
