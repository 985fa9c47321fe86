#include "playout/transit.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/assert.hpp"

namespace snaprelay::playout {
namespace {

using std::chrono::milliseconds;

/// Older samples leave, but never the last few, so that a slow stream still has a spread.
constexpr Duration kSampleLifetime = std::chrono::seconds(10);
constexpr size_t kFewSamples = 32;
/// Sorting the window for every frame would cost more than relaying the frame.
constexpr size_t kSummaryInterval = 8;

/// The backlog of a stall arrives all at once; a new route keeps delivering. Chance does not put
/// this many frames in a row outside the usual spread. A slow stream has fewer and longer.
constexpr size_t kRouteChangeFrames = 16;
constexpr Duration kRouteChangeTime = milliseconds(250);
constexpr size_t kSlowRouteChangeFrames = 4;
constexpr Duration kSlowRouteChangeTime = std::chrono::seconds(1);
constexpr Duration kRouteChangeStep = milliseconds(2);

/// A frame that is this much slower than the slowest was held up by a stall.
constexpr Duration kStallStep = milliseconds(50);
/// Stalls that follow each other within this time are how the network is, and count.
constexpr Duration kStallMemory = std::chrono::seconds(3);

/// Once transit has been far below the window's slowest for this long, a queue has drained.
constexpr Duration kCalmTime = milliseconds(500);
constexpr size_t kCalmFrames = 12;
constexpr Duration kCalmStep = milliseconds(20);

/// Repair of a single loss comes with the next frame, even at 20 Hz. What takes longer was lost in
/// a burst, and waiting for it would delay every frame too much.
constexpr Duration kLongestRepairWait = milliseconds(60);

}  // namespace

void TransitWindow::add(Duration transit, Instant now, bool repaired) {
  const Way way = repaired && !empty()       ? Way::repaired
                  : is_backlog(transit, now) ? Way::backlog
                                             : Way::direct;
  samples_[next_] = {transit, now, way};
  next_ = (next_ + 1) % kCapacity;
  count_ = std::min(count_ + 1, kCapacity);
  while (count_ > kFewSamples && now - newest(count_ - 1).arrived > kSampleLifetime) --count_;
  if (count_ > 1 && way != Way::repaired && route_changed(transit, now)) {
    count_ = std::min<size_t>(std::abs(run_), kRouteChangeFrames / 2);
    for (size_t age = 0; age < count_; ++age) {
      if (newest(age).way == Way::backlog) newest(age).way = Way::direct;
    }
    run_ = 0;
    stalled_ = false;
  }
  if (count_ > kFewSamples && next_ % kSummaryInterval != 0) return;
  if (!stalled_) forget_past_congestion(now);
  summarise();
}

bool TransitWindow::is_backlog(Duration transit, Instant now) {
  const bool held_up = count_ >= kCalmFrames && transit > slowest_direct_ + kStallStep;
  if (stalled_ && !held_up) stall_ended_ = now;
  stalled_ = held_up;
  return held_up && (!stall_ended_ || now - *stall_ended_ > kStallMemory);
}

bool TransitWindow::route_changed(Duration transit, Instant now) {
  if (transit > usual_high_ + kRouteChangeStep) {
    run_ = std::max(run_, 0) + 1;
  } else if (transit < usual_low_ - kRouteChangeStep) {
    run_ = std::min(run_, 0) - 1;
  } else {
    run_ = 0;
  }
  const size_t length = std::abs(run_);
  if (length == 1) run_began_ = now;
  if (length >= kSlowRouteChangeFrames && now - run_began_ >= kSlowRouteChangeTime) return true;
  return length >= kRouteChangeFrames && (length >= count_ || now - run_began_ >= kRouteChangeTime);
}

void TransitWindow::forget_past_congestion(Instant now) {
  Duration low = Duration::max();
  Duration high = Duration::min();
  size_t age = 0;
  for (size_t direct = 0; direct < kCalmFrames || now - newest(age).arrived < kCalmTime;) {
    if (newest(age).way == Way::direct) {
      ++direct;
      low = std::min(low, newest(age).transit);
      high = std::max(high, newest(age).transit);
    }
    if (++age == count_) return;
  }
  if (slowest_direct_ > high + std::max(high - low, kCalmStep)) count_ = age;
}

void TransitWindow::summarise() {
  SNAPRELAY_ASSERT(count_ > 0);
  std::array<Duration, kCapacity> sorted;
  size_t count = 0;
  for (size_t age = 0; age < count_; ++age) {
    if (newest(age).way == Way::direct) sorted[count++] = newest(age).transit;
  }
  if (count == 0) return;
  std::sort(sorted.begin(), sorted.begin() + count);
  const Duration low = sorted[count / 10];
  const Duration high = sorted[count - 1 - count / 10];
  fastest_ = sorted[0];
  // The 99th percentile, unless that is far outside the bulk of the distribution.
  slowest_ = slowest_direct_ = std::min(sorted[count - 1 - count / 100], high + (high - low) / 2);
  if (run_ == 0) {
    usual_low_ = low;
    usual_high_ = high;
  }

  size_t repaired = 0;
  for (size_t age = 0; age < count_; ++age) {
    const Sample& sample = newest(age);
    if (sample.way == Way::repaired && sample.transit <= slowest_direct_ + kLongestRepairWait) {
      sorted[repaired++] = sample.transit;
    }
  }
  // Again the 99th percentile of all frames, so rare repairs cost no delay.
  const size_t passed_over = std::max<size_t>(count_ / 100, 1);
  if (repaired <= passed_over) return;
  std::sort(sorted.begin(), sorted.begin() + repaired);
  slowest_ = std::max(slowest_, sorted[repaired - 1 - passed_over]);
}

}  // namespace snaprelay::playout
