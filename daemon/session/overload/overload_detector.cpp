#include "session/overload/overload_detector.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::session {
namespace {

/// Three windows pass before a verdict. At 1.5 times capacity, waits have grown by 50 ms by then.
constexpr Duration kShortestWindow = std::chrono::milliseconds(50);
/// Waits rise and fall with each round of the players, which takes up to a tick.
constexpr Duration kLongestTickWindow = std::chrono::milliseconds(200);
/// After a long stall, just reading what has piled up takes a while. A window lasts at least the
/// wait over this.
constexpr int kWaitPerWindow = 4;
/// One could be a stall.
constexpr int kBadWindowsForOverload = 2;
/// Waits must shrink by the time that passes over this. Any slower, and catching up is itself lag.
constexpr int kSlowestRecovery = 20;
/// Bridges the time until a newer tick waits again, just above capacity.
constexpr Duration kOverloadHold = std::chrono::milliseconds(300);

}  // namespace

void OverloadDetector::note_behind(Direction direction, Duration wait, Duration tick_interval,
                                   Instant now) {
  if (window_began_at_ != kNever && now - window_began_at_ >= window_length_) close_window(now);
  if (window_began_at_ == kNever) {
    window_began_at_ = now;
    window_length_ = std::max(
        {kShortestWindow, std::min(tick_interval, kLongestTickWindow), wait / kWaitPerWindow});
  }
  longest_wait_[direction] = std::max(longest_wait_[direction], wait);
}

// Inputs go first, so snapshots may fall further behind while those catch up. Hence the sum.
void OverloadDetector::close_window(Instant now) {
  const Duration wait = longest_wait_[Direction::to_client] + longest_wait_[Direction::to_server];
  const std::optional<Duration> earlier = std::exchange(earlier_wait_, wait);
  const bool bad = arrivals_ && earlier && wait > *earlier - window_length_ / kSlowestRecovery;
  bad_windows_ = bad ? bad_windows_ + 1 : 0;
  if (bad_windows_ >= kBadWindowsForOverload) overloaded_until_ = now + kOverloadHold;
  window_began_at_ = kNever;
  longest_wait_ = {};
  arrivals_ = false;
}

void OverloadDetector::note_caught_up() {
  window_began_at_ = kNever;
  longest_wait_ = {};
  earlier_wait_.reset();
  bad_windows_ = 0;
}

void OverloadDetector::note_shed(Instant now) { overloaded_until_ = now + kOverloadHold; }

}  // namespace snaprelay::session
