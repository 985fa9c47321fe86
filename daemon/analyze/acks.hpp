#pragma once

#include <array>

#include "base/direction.hpp"
#include "base/time.hpp"
#include "link/transport/ack_timer.hpp"

namespace snaprelay::analyze {

/// Runs the link's ACK timers over the times of one player's frames.
class AckEstimate {
 public:
  /// The ACKs that a frame's passing settles.
  struct Sent {
    /// By the direction that it travelled in: one went in a packet of its own before the frame.
    std::array<bool, 2> alone{};
    /// One rides on the frame.
    bool riding = false;
  };

  Sent on_frame(Direction direction, Instant now);

 private:
  struct End {
    link::AckTimer timer;
    /// When the ACK that it owes goes alone.
    Instant ack_due = kNever;
  };

  /// By the direction that each sends in.
  std::array<End, 2> ends_;
};

}  // namespace snaprelay::analyze
