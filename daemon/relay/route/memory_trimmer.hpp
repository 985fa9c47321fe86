#pragma once

#include "link/stream/workspace.hpp"
#include "net/event_loop.hpp"

namespace snaprelay::relay {

/// Gives a worker's free memory back to the system, soon after many sessions have ended or
/// a long backlog has cleared. The allocator alone keeps every page that lies below a live
/// allocation.
class MemoryTrimmer final : private net::Timer {
 public:
  MemoryTrimmer(net::EventLoop& loop, link::Workspace& workspace);
  MemoryTrimmer(const MemoryTrimmer&) = delete;
  MemoryTrimmer& operator=(const MemoryTrimmer&) = delete;
  ~MemoryTrimmer() { loop_.timers().cancel(*this); }

  void note_opened();
  void note_closed();
  /// Puts the trim off for as long as it is called.
  void note_backlog(size_t datagrams);

 private:
  void on_deadline(Instant now) override;
  void schedule();

  net::EventLoop& loop_;
  link::Workspace& workspace_;
  size_t sessions_ = 0;
  /// Since the last trim.
  size_t most_sessions_ = 0;
  bool scheduled_ = false;
};

}  // namespace snaprelay::relay
