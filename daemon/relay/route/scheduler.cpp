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

// A worker that is behind has many inputs to read. In the middle of a turn, they would age the
// frames that were read before them. And the sockets that were read after them would still be empty
// when the next turn begins, so the same players would always get half the others' frames.
void Scheduler::take(Inputs& inputs) {
  if (!behind_) return inputs.read_inputs(false);
  if (std::ranges::find(put_off_, &inputs) == put_off_.end()) put_off_.push_back(&inputs);
}

bool Scheduler::end_turn() {
  turn_began_at_ = kNever;
  const bool had_backlogs = !queue.empty();
  if (had_backlogs) {
    serve_backlogs();
  } else {
    slice_ended_at_.reset();
  }
  for (Inputs* inputs : put_off_) {
    inputs->read_inputs(true);
    loop_.after_event();
  }
  put_off_.clear();
  behind_ = std::exchange(late_in_turn_, false) || had_backlogs;
  if (!behind_) detector.note_caught_up();
  return !queue.empty();
}

// A slice counts CPU time. By the clock, a thread that is often interrupted would end each slice
// early, and spend all its time on reading frames that it then leaves out.
void Scheduler::serve_backlogs() {
  Duration used = net::thread_cpu_time();
  const Duration reading = used - slice_ended_at_.value_or(used);
  const Duration end = used + std::clamp(reading, kShortestSlice, kLongestSlice);
  const Instant latest = loop_.tick() + kLongestAbsence;
  while (used < end && loop_.now() < latest && !queue.empty()) {
    serve_until(std::min(loop_.now() + (end - used), latest));
    used = net::thread_cpu_time();
  }
  slice_ended_at_ = used;
}

void Scheduler::serve_until(Instant until) {
  for (Instant now = loop_.now(); now < until && !queue.empty(); now = loop_.now()) {
    static_cast<Task*>(queue.pop())->serve(now);
    queue.charge(loop_.tick() - now);
    loop_.after_event();
  }
}

}  // namespace snaprelay::relay
