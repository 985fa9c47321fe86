#include "net/stamp_clock.hpp"

#include <algorithm>
#include <utility>

#include "net/event_loop.hpp"

namespace snaprelay::net {
namespace {

/// Slewing moves both clocks alike, so a larger change is a step, or an interrupted reading.
constexpr Duration kStepTolerance = std::chrono::microseconds(20);
/// How long after a step a datagram from before it may still be read.
constexpr Duration kStepMemory = std::chrono::seconds(2);
constexpr int kReadingTries = 3;

Duration read_wall_clock() { return std::chrono::system_clock::now().time_since_epoch(); }

}  // namespace

void StampClock::synchronise() {
  Duration wall = read_wall_clock();
  Instant now = read_clock();
  for (int i = 0; i < kReadingTries && !agrees(wall, now); ++i) {
    const Instant before = now;
    wall = read_wall_clock();
    now = read_clock();
    if (now - before < kStepTolerance) break;
  }
  synchronise(wall, now);
}

void StampClock::synchronise(Duration wall, Instant now) {
  if (!agrees(wall, now)) {
    if (now_ != Instant{}) former_until_ = now + kStepMemory;
    former_offset_ = std::exchange(offset_, wall - now.time_since_epoch());
  }
  now_ = now;
}

bool StampClock::agrees(Duration wall, Instant now) const {
  return std::chrono::abs(wall - now.time_since_epoch() - offset_) < kStepTolerance;
}

// After a step a stamp has two readings. The true one is the later of those that are not to come.
Instant StampClock::to_instant(Duration stamp) const {
  Instant at{stamp - offset_};
  if (now_ < former_until_) {
    const Instant other{stamp - former_offset_};
    at = std::max(at, other) <= now_ + kStepTolerance ? std::max(at, other) : std::min(at, other);
  }
  return std::min(at, now_);
}

}  // namespace snaprelay::net
