#include "relay/route/memory_trimmer.hpp"

#include <malloc.h>

#include <algorithm>

namespace snaprelay::relay {
namespace {

/// Lets a match's players all leave first, so that one trim does for them.
constexpr Duration kTrimDelay = std::chrono::seconds(2);
/// A trim holds the worker up, so it waits until this many have left, and a quarter of all.
constexpr size_t kLeastSessions = 8;
/// A quarter of a second of most games.
constexpr size_t kLongBacklog = 16;

// States come and go in ever different sizes, and in the heap their holes would stay resident. That
// is a fifth of a session's memory, and a third with repair.
void map_large_buffers_apart() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 16 << 10);
  // Half of Linux's default vm.max_map_count. Any more go into the heap.
  mallopt(M_MMAP_MAX, 32'000);
#endif
}

void trim_heap() {
  // musl's allocator returns free pages by itself.
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace

// Where another allocator has replaced glibc's, the first trim sets that one up, and two workers
// that did so at once would abort when they end. Workers are made before any of them starts.
MemoryTrimmer::MemoryTrimmer(net::EventLoop& loop, link::Workspace& workspace)
    : loop_(loop), workspace_(workspace) {
  map_large_buffers_apart();
  trim_heap();
}

void MemoryTrimmer::note_opened() { most_sessions_ = std::max(most_sessions_, ++sessions_); }

void MemoryTrimmer::note_closed() {
  const size_t left = most_sessions_ - --sessions_;
  const bool are_many = left >= std::max(kLeastSessions, most_sessions_ / 4);
  if (!scheduled_ && (are_many || sessions_ == 0)) schedule();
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
  trim_heap();
}

}  // namespace snaprelay::relay
