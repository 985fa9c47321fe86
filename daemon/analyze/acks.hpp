#pragma once

#include <array>

#include "base/direction.hpp"
#include "base/time.hpp"

namespace snaprelay::analyze {

/// Works out from the times of one player's frames how the link would send its ACKs.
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
  struct Sender {
    Instant last = kNever;
    /// The mean gap between its bursts of frames.
    Duration gap = std::chrono::milliseconds(16);
    /// When the ACK that it owes goes alone.
    Instant ack_due = kNever;
  };

  std::array<Sender, 2> senders_;
};

}  // namespace snaprelay::analyze
