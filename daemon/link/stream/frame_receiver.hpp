#pragma once

#include "base/token_bucket.hpp"
#include "link/stream/chain_store.hpp"
#include "link/stream/profile_store.hpp"
#include "link/stream/reassembly.hpp"
#include "link/stream/reference_store.hpp"
#include "link/transport/reporter.hpp"
#include "link/transport/window.hpp"

namespace snaprelay::link {

/// What the peer may make a receiver hold and do.
struct ReceiveLimits {
  size_t reference_bytes = 0;
  size_t fragment_bytes = 0;
  size_t decode_bytes_per_second = 0;
};

/// Turns fragments into frames: each at most once, and only if it decodes to its check.
class FrameReceiver {
 public:
  FrameReceiver(Direction direction, const ReceiveLimits& limits, Workspace& workspace,
                Reporter& reporter, uint8_t codec_version);

  struct Outcome {
    /// The packet may be ACKed. The one that completes a frame may only if the frame decoded.
    bool taken = false;
    /// The encoder must hear that its reference is no good.
    bool undecodable = false;
    /// A frame was added to the workspace's.
    bool delivered = false;
  };
  Outcome handle(const FrameHead& head, Bytes piece, const Arrival& arrival,
                 const ProfileStore& profiles, Instant now);
  struct Resumed {
    FrameId id;
    /// The one that completed the frame.
    PacketNumber packet;
    Outcome outcome;
    /// The most that decoding it can have produced.
    size_t work_bytes = 0;
  };
  /// Finishes a chained frame that need wait no longer, if there is one.
  std::optional<Resumed> resume_waiting(const ProfileStore& profiles, Instant now);

  void handle_release(Reader& in, PacketNumber number, Instant now);
  /// The peer will name no frame below `first` again.
  void on_peer_restarted(FrameId first, Instant now);
  /// After our own restart: frames up to here may have been handed on already.
  void resume_after(FrameId id) { finished_.mark_all_up_to(id); }

  void set_late(Late late) { late_ = late; }
  /// The server's `late: drop` overrides a client's own setting.
  void set_told_to_drop(bool drop) { told_to_drop_ = drop; }
  /// What the peer does with our late frames. Only a server's setting applies to both ends.
  Late peers_late() const {
    const bool is_server = direction_ == Direction::to_server;
    return told_to_drop_ || (is_server && late_ == Late::drop) ? Late::drop : Late::deliver;
  }
  Late late() const { return told_to_drop_ ? Late::drop : late_; }
  /// With repair, frames come later than reordering alone would bring them.
  void set_repair(bool enabled) { repair_ = enabled; }
  size_t memory_bytes() const {
    return references_.memory_bytes() + chains_.memory_bytes() + reassembly_.memory_bytes();
  }

 private:
  struct Lane {
    FrameId newest;
    /// A guess at the next state's size.
    size_t state_bytes = 0;
  };

  /// Finishes the frame, unless it has to wait.
  Outcome complete(const FrameHead& head, Bytes payload, const Arrival& arrival,
                   const ProfileStore& profiles, Instant now);
  Outcome finish(const FrameHead& head, Bytes payload, const Arrival& arrival, bool waited,
                 const ProfileStore& profiles, Instant now);
  /// The frame is decoded or given up on.
  bool is_settled(FrameId id) const;
  /// Frees what the decoded frame has made obsolete, and keeps its state if it will be needed.
  void move_on(const FrameHead& head, Epoch epoch, codec::State& state, Instant now);
  void evict_from_chains(Instant now);
  /// Leaves the frame in the workspace, or says why not.
  std::optional<DropReason> decode(const FrameHead& head, Bytes payload,
                                   const ProfileStore& profiles, Instant now);
  std::optional<DropReason> run_codec(const FrameHead& head, Bytes payload,
                                      const codec::Basis& basis, codec::State& next, Instant now);

  Direction direction_;
  codec::Codec& codec_;
  Workspace& workspace_;
  Reporter& reporter_;
  ReferenceStore references_;
  ChainStore chains_;
  Reassembly reassembly_;
  TokenBucket decode_budget_;
  Late late_ = Late::deliver;
  bool told_to_drop_ = false;
  bool repair_ = false;
  std::array<Lane, codec::kLanes> lanes_;
  /// Decoded, waiting or given up on.
  Window<FrameId, kFrameWindow> finished_;
  Window<FrameId, kFrameWindow> decoded_;
};

}  // namespace snaprelay::link
