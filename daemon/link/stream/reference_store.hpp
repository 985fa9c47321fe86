#pragma once

#include "link/stream/kept_frames.hpp"

namespace snaprelay::link {

/// The frames that the decoder keeps on the encoder's word. One that the encoder has moved past is
/// retired: it stays a little longer for late frames, but only while the budget has room.
class ReferenceStore {
 public:
  struct Entry {
    FrameId id;
    Epoch epoch = 0;
    Instant retired_at = kNever;
    codec::State state;
  };

  ReferenceStore(size_t limit_bytes, Workspace& workspace)
      : limit_bytes_(limit_bytes), workspace_(workspace) {}

  const Entry* find(uint8_t lane, FrameId id) const;
  bool moved_past(uint8_t lane, FrameId id) const { return id < lanes_[lane].floor; }

  /// Takes the state, unless the encoder has moved past the frame already.
  /// `reserved_bytes` of the budget are in other use.
  void keep(uint8_t lane, FrameId id, Epoch epoch, codec::State& state, size_t reserved_bytes);
  /// The encoder will name no frame of the lane below `below` again, apart from `spared`.
  void retire(uint8_t lane, FrameId below, FrameId spared, Instant now);
  /// Frees the frames that were retired before that time.
  void expire(Instant before);

  size_t memory_bytes() const { return total_bytes_; }

 private:
  struct Lane {
    /// By rising id.
    std::vector<Entry> entries;
    FrameId floor;
  };

  void evict_one();
  void release(Entry& entry);

  size_t limit_bytes_;
  Workspace& workspace_;
  std::array<Lane, codec::kLanes> lanes_;
  size_t total_bytes_ = 0;
};

}  // namespace snaprelay::link
