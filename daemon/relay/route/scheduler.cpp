#include "relay/route/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::relay {
namespace {

/// How far into a turn frames are still coded as they are read, which saves copying them.
constexpr Duration kDirectTime = std::chrono::milliseconds(2);
/// Backlogs get half as long as the reading took, within these bounds. The shorter one is about
/// what coding adds to an input's wait, and still hundreds of times what asking the kernel costs.
constexpr Duration kShortestSlice = std::chrono::milliseconds(2);
constexpr Duration kLongestSlice = std::chrono::milliseconds(10);

}  // namespace

bool Scheduler::has_time(Instant now) {
  return queue.empty() && now - turn_began_at_ < kDirectTime;
}

bool Scheduler::serve_backlogs() {
  const Instant turn_began_at = std::exchange(turn_began_at_, kNever);
  const bool late = std::exchange(late_in_turn_, false);
  if (queue.empty()) {
    if (!late) detector.note_caught_up();
    return false;
  }
  Instant now = loop_.tick();
  const Duration reading = now - std::min(turn_began_at, now);
  const Instant until = now + std::clamp(reading / 2, kShortestSlice, kLongestSlice);
  while (now < until && !queue.empty()) {
    static_cast<Task*>(queue.pop())->serve(now);
    queue.charge(loop_.tick() - now);
    loop_.after_event();
    now = loop_.now();
  }
  return !queue.empty();
}

}  // namespace snaprelay::relay
