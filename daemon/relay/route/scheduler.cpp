#include "relay/route/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::relay {
namespace {

/// How far into a turn frames are still coded as they are read, which saves copying them.
constexpr Duration kDirectTime = std::chrono::milliseconds(2);
/// Backlogs get as much CPU time as the reading took, within these bounds. The shorter one is about
/// what coding adds to an input's wait, and still hundreds of times what asking the kernel costs.
constexpr Duration kShortestSlice = std::chrono::milliseconds(2);
constexpr Duration kLongestSlice = std::chrono::milliseconds(10);
/// On the clock, however little of it the thread gets.
constexpr Duration kLongestAbsence = std::chrono::milliseconds(40);

}  // namespace

bool Scheduler::has_time(Instant now) {
  return queue.empty() && now - turn_began_at_ < kDirectTime;
}

// A slice counts CPU time. By the clock, a thread that is often interrupted would end each slice
// early, and spend all its time on reading frames that it then leaves out.
bool Scheduler::serve_backlogs() {
  turn_began_at_ = kNever;
  const bool late = std::exchange(late_in_turn_, false);
  if (queue.empty()) {
    if (!late) detector.note_caught_up();
    slice_ended_at_.reset();
    return false;
  }
  Duration used = net::thread_cpu_time();
  const Duration reading = used - slice_ended_at_.value_or(used);
  const Duration end = used + std::clamp(reading, kShortestSlice, kLongestSlice);
  const Instant latest = loop_.tick() + kLongestAbsence;
  while (used < end && loop_.now() < latest && !queue.empty()) {
    serve_until(std::min(loop_.now() + (end - used), latest));
    used = net::thread_cpu_time();
  }
  slice_ended_at_ = used;
  return !queue.empty();
}

void Scheduler::serve_until(Instant until) {
  for (Instant now = loop_.now(); now < until && !queue.empty(); now = loop_.now()) {
    static_cast<Task*>(queue.pop())->serve(now);
    queue.charge(loop_.tick() - now);
    loop_.after_event();
  }
}

}  // namespace snaprelay::relay
