#pragma once

#include <array>

#include "codec/encoder/lanes.hpp"
#include "link/stream/workspace.hpp"
#include "link/transport/path.hpp"

namespace snaprelay::link {

/// Frames that wait, not yet coded, for a full line. Fresh beats complete: a tick that has waited
/// too long is left out, but for those of its frames that are still the last of their lanes.
class FrameQueue {
 public:
  FrameQueue(Direction direction, Path& path, Workspace& workspace)
      : direction_(direction), path_(path), workspace_(workspace) {}

  bool empty() const { return waiting_.empty(); }
  size_t memory_bytes() const { return waiting_.capacity_bytes() + bytes_; }

  void push(Bytes frame, const codec::Profile* profile, Instant sent_at, Instant now);

  struct Next {
    /// Valid until the next pop().
    Bytes frame;
    Instant sent_at;
  };
  /// The next frame that is worth sending. The queue must not be empty.
  Next pop(Instant now);

 private:
  using Tick = Serial<struct TickTag>;

  struct Waiting {
    Buffer frame;
    Instant sent_at;
    Tick tick;
    Instant tick_queued_at;
    uint8_t lane = 0;
  };

  void shed_outdated(Instant now);
  void remove_first();

  Direction direction_;
  Path& path_;
  Workspace& workspace_;
  /// Not the encoder's, which must see only the frames that it codes.
  codec::LaneSorter sorter_;
  Ring<Waiting, Serial<Waiting>> waiting_;
  size_t bytes_ = 0;
  Buffer popped_;
  std::array<Tick, codec::kLanes> newest_in_lane_;
  Tick tick_;
  Instant tick_began_at_{};
  Instant tick_queued_at_{};
  Instant last_sent_at_{};
  /// A frame of this tick has gone, so the rest of it goes too.
  Tick begun_;
};

}  // namespace snaprelay::link
