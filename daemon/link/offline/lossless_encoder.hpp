#pragma once

#include <array>
#include <deque>

#include "link/stream/frame_encoder.hpp"

namespace snaprelay::link {

/// The link's encoder with no network behind it, for recordings. Nothing is lost, and the caller
/// says how far the ACKs have got.
class LosslessEncoder {
 public:
  LosslessEncoder(Direction direction, Workspace& workspace, CodingObserver& observer,
                  uint8_t codec_version = codec::kNewestVersion);

  /// Every lane starts again from this profile's frame -1. It may be null.
  void use_profile(ProfilePointer profile);

  struct InFlight {
    FrameHead head;
    Instant sent_at;
    /// 1 for the newest frame of all.
    uint64_t frames_back = 0;
    /// The same, among the frames of its lane.
    size_t lane_frames_back = 0;
  };
  /// ACKs each lane's frames, oldest first, for as long as `is_acked` holds.
  template <typename IsAcked>
  void acknowledge(IsAcked is_acked) {
    for (std::deque<InFlight>& lane : in_flight_) {
      for (; !lane.empty(); lane.pop_front()) {
        InFlight& oldest = lane.front();
        oldest.frames_back = next_id_ - oldest.head.id;
        oldest.lane_frames_back = lane.size();
        if (!is_acked(oldest)) break;
        encoder_.on_acked(oldest.head);
      }
    }
  }
  /// Until the next ACK, frames are coded against frame -1.
  void give_up_references();

  struct Result {
    FrameHead head;
    size_t payload_bytes = 0;
    bool misses_schema = false;
    /// The lane's reference, even if the frame was stored without it.
    FrameId reference;
  };
  Result encode(Bytes frame, Instant now);

 private:
  struct MissCounter final : Observer {
    void on_schema_miss() override { ++misses; }
    uint64_t misses = 0;
  };

  MissCounter counter_;
  Reporter reporter_{counter_};
  ProfileStore profiles_{0};
  FrameEncoder encoder_;
  FrameId next_id_{1};
  std::array<std::deque<InFlight>, codec::kLanes> in_flight_;
};

}  // namespace snaprelay::link
