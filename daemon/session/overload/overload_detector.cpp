#include "session/overload/overload_detector.hpp"

#include <algorithm>

namespace snaprelay::session {
namespace {

/// A verdict comes in the third window. At 1.5 times capacity, waits have grown by 35 ms by then.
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
  // A window's longest wait only grows, so the verdict need not wait for its end.
  if (bad_windows_ + 1 >= kBadWindowsForOverload && window_is_bad()) {
    overloaded_until_ = now + kOverloadHold;
  }
}

// Inputs go first, so snapshots may fall further behind while those catch up. Hence the sum.
Duration OverloadDetector::window_wait() const {
  return longest_wait_[Direction::to_client] + longest_wait_[Direction::to_server];
}

bool OverloadDetector::window_is_bad() const {
  return arrivals_ && earlier_wait_ &&
         window_wait() > *earlier_wait_ - window_length_ / kSlowestRecovery;
}

void OverloadDetector::close_window(Instant now) {
  if (window_is_bad()) {
    if (bad_windows_ == 0) wait_before_bad_ = earlier_wait_.value();
    if (++bad_windows_ >= kBadWindowsForOverload) overloaded_until_ = now + kOverloadHold;
  } else if (window_wait() < wait_before_bad_) {
    // Waits that grow still dip now and then, so only making up the loss clears the count.
    bad_windows_ = 0;
  }
  earlier_wait_ = window_wait();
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
