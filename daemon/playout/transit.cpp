#include "playout/transit.hpp"

#include <algorithm>
#include <cstdlib>

namespace snaprelay::playout {
namespace {

constexpr Duration kSampleLifetime = std::chrono::seconds(10);
constexpr size_t kFewSamples = 32;
/// Sorting the window for every frame would cost more than relaying the frame.
constexpr size_t kSummaryInterval = 8;
constexpr int kRouteChangeFrames = 16;
/// The backlog of a stall arrives all at once; a new route keeps delivering.
constexpr Duration kRouteChangeTime = std::chrono::milliseconds(250);
constexpr Duration kRouteChangeStep = std::chrono::milliseconds(2);

}  // namespace

void TransitWindow::add(Duration transit, Instant now) {
  samples_[next_] = {transit, now};
  next_ = (next_ + 1) % kCapacity;
  count_ = std::min(count_ + 1, kCapacity);
  while (count_ > kFewSamples && now - newest(count_ - 1).arrived > kSampleLifetime) --count_;
  if (count_ > 1 && route_changed(transit, now)) {
    count_ = kRouteChangeFrames / 2;
    run_ = 0;
  }
  if (count_ <= kFewSamples || next_ % kSummaryInterval == 0) summarise();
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
  if (length < kRouteChangeFrames) return false;
  return length >= count_ || now - newest(length - 1).arrived >= kRouteChangeTime;
}

void TransitWindow::summarise() {
  std::array<Duration, kCapacity> sorted;
  for (size_t age = 0; age < count_; ++age) sorted[age] = newest(age).transit;
  std::sort(sorted.begin(), sorted.begin() + count_);
  const Duration low = sorted[count_ / 10];
  const Duration high = sorted[count_ - 1 - count_ / 10];
  fastest_ = sorted[0];
  // The 99th percentile, unless that is far outside the bulk of the distribution.
  slowest_ = std::min(sorted[count_ - 1 - count_ / 100], high + (high - low) / 2);
  if (run_ == 0) {
    usual_low_ = low;
    usual_high_ = high;
  }
}

}  // namespace snaprelay::playout
