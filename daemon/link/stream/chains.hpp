#pragma once

#include <vector>

#include "link/stream/kept_frames.hpp"

namespace snaprelay::link {

/// With repair, this share of the reference budget is for the ends of chains and the frames that
/// wait in them.
constexpr size_t chain_budget_bytes(size_t reference_limit_bytes) {
  return reference_limit_bytes / 4;
}
/// The encoder chains no frame to an older one, and the decoder holds one for twice as long.
inline constexpr Duration kChainLifetime = std::chrono::seconds(1);

/// The encoder's chains: runs of a lane's frames in which each is coded against the one before. It
/// decides when a chain starts, which of its frames are checkpoints, and when the lane goes back to
/// its root.
class Chains {
 public:
  Chains(size_t reference_limit_bytes, KeptFrames& kept, Workspace& workspace)
      : limit_bytes_(chain_budget_bytes(reference_limit_bytes) / 2),
        kept_(kept),
        workspace_(workspace) {}

  /// `patience` is how long an ACK may take before the frame is overdue.
  void allow(bool allowed, Duration patience);

  /// What the lane's next frame is chained to, or null if it goes against the root.
  const KeptFrames::Entry* tip(uint8_t lane, FrameId next, Instant now);
  /// Takes a frame that was coded against tip(), and its state, and completes its head.
  void extend(FrameHead& head, Ordinal ordinal, codec::State& state, Instant now);
  /// A kept frame that was coded against the root starts a chain, if that is allowed and pays.
  void start(FrameHead& head, size_t payload_bytes, Instant now);
  void end(uint8_t lane);

  void on_acked(const FrameHead& head);
  /// Ends the chain if the frame is in it. `next` is above every id so far.
  void on_failed(const FrameHead& head, FrameId next);

  size_t memory_bytes() const;

 private:
  struct Lane {
    /// None if there is no chain.
    FrameId first;
    /// Its state is here unless it is a checkpoint, whose state is with the kept frames.
    KeptFrames::Entry tip;
    Instant tip_sent_at;
    /// The one frame whose ACK is being timed, if any: the last checkpoint.
    FrameId awaited;
    Instant awaited_sent_at;
    FrameId newest_acked;
    /// After a failure, no chain starts until a frame from here on is ACKed.
    FrameId resume_from;
  };

  bool overdue(const Lane& lane, Instant now) const;

  size_t limit_bytes_;
  KeptFrames& kept_;
  Workspace& workspace_;
  /// Empty until chains are first allowed.
  std::vector<Lane> lanes_;
  bool allowed_ = false;
  Duration patience_{};
};

}  // namespace snaprelay::link
