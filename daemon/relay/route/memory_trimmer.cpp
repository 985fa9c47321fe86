#include "relay/route/memory_trimmer.hpp"

#include <malloc.h>

#include <algorithm>

namespace snaprelay::relay {
namespace {

/// Lets a match's players all leave first, so that one trim does for them.
constexpr Duration kTrimDelay = std::chrono::seconds(2);
/// A trim holds the worker up, so it waits until this many have left, and a quarter of all.
constexpr size_t kLeastSessionsGone = 8;
/// A quarter of a second of most games.
constexpr size_t kLongBacklog = 16;

}  // namespace

void MemoryTrimmer::note_opened() { most_sessions_ = std::max(most_sessions_, ++sessions_); }

void MemoryTrimmer::note_closed() {
  const size_t gone = most_sessions_ - --sessions_;
  const bool many = gone >= std::max(kLeastSessionsGone, most_sessions_ / 4);
  if (!scheduled_ && (many || sessions_ == 0)) schedule();
}

void MemoryTrimmer::note_backlog(size_t datagrams) {
  if (datagrams >= kLongBacklog) schedule();
}

void MemoryTrimmer::schedule() {
  scheduled_ = true;
  loop_.timers().set(*this, net::read_clock() + kTrimDelay);
}

void MemoryTrimmer::on_deadline(Instant /*now*/) {
  scheduled_ = false;
  most_sessions_ = sessions_;
  workspace_.release_spares();
  // musl's allocator returns free pages by itself.
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace snaprelay::relay
