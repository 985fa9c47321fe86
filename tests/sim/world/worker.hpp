#pragma once

#include "session/overload/backlog.hpp"
#include "session/overload/overload_detector.hpp"

namespace snaprelay::sim {

/// The CPU that a relay's worker has for one player. It leaves frames out as the relay does.
class Worker {
 public:
  void push(Bytes frame, Instant now) {
    if (backlog_.empty() && free_at_ <= now) {
      detector_.note_caught_up();
    } else {
      detector_.note_arrival();
    }
    free_at_ = std::max(free_at_, now);
    backlog_.push(frame, now, workspace_);
  }
  void stall(Duration length, Instant now) { free_at_ = std::max(free_at_, now) + length; }

  Instant next_at() const { return backlog_.empty() ? kNever : free_at_; }
  /// Calls `send(frame, arrived_at)`, and is then busy with other players for `cost`.
  template <typename Send>
  void serve(Duration cost, Send send) {
    const Instant now = free_at_;
    if (detector_.overloaded(now) && backlog_.shed_replaced({}, workspace_) > 0) {
      detector_.note_shed(now);
    }
    const Instant arrived_at = backlog_.front().arrived_at;
    if (backlog_.size() > 1) {
      detector_.note_behind(Direction::to_client, now - arrived_at, backlog_.tick_interval(), now);
    }
    send(Bytes(backlog_.front().bytes), arrived_at);
    backlog_.pop(workspace_);
    free_at_ += cost;
  }

 private:
  link::Workspace workspace_;
  session::Backlog backlog_;
  session::OverloadDetector detector_;
  Instant free_at_{};
};

}  // namespace snaprelay::sim
