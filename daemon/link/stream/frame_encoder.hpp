#pragma once

#include "codec/encoder/lanes.hpp"
#include "link/stream/chains.hpp"
#include "link/stream/profile_store.hpp"
#include "link/transport/reporter.hpp"

namespace snaprelay::link {

/// Shown each run of the codec, for tools that measure it or learn from it.
class CodingObserver {
 public:
  struct Coding {
    const codec::Basis& basis;
    uint8_t lane;
    uint32_t distance;
    Bytes frame;
    bool coded;
    /// The frame itself, if it was stored.
    Bytes payload;
    const codec::State& state;
  };

  virtual ~CodingObserver() = default;
  virtual void on_coded(const Coding& coding) = 0;
};

/// Picks each frame's lane and reference, and codes it.
class FrameEncoder {
 public:
  FrameEncoder(Direction direction, size_t reference_limit_bytes, Workspace& workspace,
               Reporter& reporter, uint8_t codec_version = codec::kNewestVersion)
      : direction_(direction),
        codec_(workspace.codecs.of(codec_version)),
        workspace_(workspace),
        reporter_(reporter),
        reference_limit_bytes_(reference_limit_bytes),
        kept_(reference_limit_bytes, workspace),
        chains_(reference_limit_bytes, kept_, workspace) {}
  FrameEncoder(const FrameEncoder&) = delete;
  FrameEncoder& operator=(const FrameEncoder&) = delete;

  struct Encoded {
    FrameHead head;
    /// In the workspace, or the frame itself.
    Bytes payload;
  };
  Encoded encode(Bytes frame, FrameId id, const ProfileStore& profiles, Instant now);

  void share_trials(std::shared_ptr<codec::TrialCache> trials) {
    sorter_.share_trials(std::move(trials));
  }
  void observe(CodingObserver& observer) { observer_ = &observer; }

  /// The peer has decoded this frame.
  void on_acked(const FrameHead& head);
  /// The peer could not decode this frame.
  void on_undecodable(const FrameHead& head, Instant now);
  /// The peer holds no references any more.
  void on_peer_restarted();

  /// Repair takes a share of the reference budget for chains.
  void set_repair(bool enabled);
  Chains& chains() { return chains_; }
  size_t memory_bytes() const { return kept_.memory_bytes() + chains_.memory_bytes(); }

  KeptFrames& kept() { return kept_; }
  const KeptFrames& kept() const { return kept_; }

 private:
  struct Lane {
    Ordinal newest;
    Ordinal last_kept;
    /// A guess at the next state's size.
    size_t state_bytes = 0;
    bool lost_reference = false;
    CodingOrder::Turn turn = 0;
    Instant store_until{};
  };

  bool is_worth_keeping(const Lane& lane, uint32_t age, size_t payload_bytes) const;

  Direction direction_;
  codec::Codec& codec_;
  Workspace& workspace_;
  Reporter& reporter_;
  CodingObserver* observer_ = nullptr;
  codec::LaneSorter sorter_;
  size_t reference_limit_bytes_;
  KeptFrames kept_;
  Chains chains_;
  FrameId next_id_;
  std::array<Lane, codec::kLanes> lanes_;
  bool repairs_ = false;
  Epoch epoch_ = 0;
};

}  // namespace snaprelay::link
