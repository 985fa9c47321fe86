#pragma once

#include <optional>

#include "base/direction.hpp"
#include "base/time.hpp"
#include "link/stream/workspace.hpp"

namespace snaprelay::relay {

/// One session's datagrams that wait for impairment or dejitter, by release time and then in order.
class DelayQueue {
 public:
  struct Ticket {
    Instant release;
    Direction direction;
    /// On release it is yet to be handled, rather than ready to send.
    bool inbound = false;
    /// The processing time that it had taken when it came; nothing if it is not being measured.
    std::optional<Duration> spent;
  };
  struct Held {
    Ticket ticket;
    uint64_t order;
    Buffer bytes;
  };

  /// Buffers come from the workspace. False if the queue would exceed the limit.
  bool push(const Ticket& ticket, Bytes bytes, size_t limit_bytes, link::Workspace& workspace);
  /// The caller gives the buffer back to the workspace.
  Held pop();

  Instant next_release() const { return heap_.empty() ? kNever : heap_.front().ticket.release; }
  Instant last_release() const;
  size_t size() const { return heap_.size(); }
  size_t memory_bytes() const { return memory_bytes_; }

 private:
  std::vector<Held> heap_;
  uint64_t pushed_ = 0;
  size_t memory_bytes_ = 0;
};

}  // namespace snaprelay::relay
