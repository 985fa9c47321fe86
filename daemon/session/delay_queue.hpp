#pragma once

#include "link/stream/workspace.hpp"
#include "session/outcome.hpp"

namespace snaprelay::session {

/// Datagrams that wait for impairment or dejitter, by release time and then in order.
class DelayQueue {
 public:
  /// What becomes of a datagram on its release.
  enum class Next : uint8_t { handle, transmit };

  struct Held {
    Instant release;
    uint64_t order;
    /// Its bytes are those of `storage`.
    Datagram datagram;
    Buffer storage;
    Next next;
  };

  /// Copies the bytes into a buffer from the workspace. False if the queue would exceed the limit.
  bool push(const Datagram& datagram, Instant release, Next next, size_t limit_bytes,
            link::Workspace& workspace);
  /// The caller gives the storage back to the workspace.
  Held pop();

  Instant next_release() const { return heap_.empty() ? kNever : heap_.front().release; }
  Instant last_release() const;
  size_t size() const { return heap_.size(); }
  bool empty() const { return heap_.empty(); }
  size_t memory_bytes() const { return memory_bytes_; }

 private:
  std::vector<Held> heap_;
  uint64_t pushed_ = 0;
  size_t memory_bytes_ = 0;
};

}  // namespace snaprelay::session
