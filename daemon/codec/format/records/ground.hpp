#pragma once

#include "codec/format/records/history.hpp"

namespace snaprelay::codec::records {

/// Learns which axis is up, where the ground is, how wide bodies are and how fast they fall.
class GroundModel {
 public:
  explicit GroundModel(Ground& ground)
      : ground_(ground),
        up_(ground.votes[2] >= std::max(ground.votes[0], ground.votes[1])
                ? 2
                : ground.votes[1] >= ground.votes[0]) {}

  /// The table's axis that is up. It holds for the whole frame.
  size_t up() const { return up_; }

  int32_t gap_of(uint32_t height, int32_t tilt) const {
    return static_cast<int32_t>(((height - ground_.places[up_]) << 4) - lift_of(tilt));
  }

  /// Heights are in 16 parts of a unit, and a gap is a body's height above where it would rest.
  int32_t margin() const { return static_cast<int32_t>(ground_.reach >> 10) * 5 + 32; }
  uint32_t lift_of(int32_t tilt) const {
    return static_cast<uint32_t>(int64_t{tilt} * ground_.reach >> 16);
  }
  uint32_t fall_in(uint32_t duration, uint32_t last_duration) const {
    const uint64_t span = uint64_t{duration} * (duration + last_duration);
    return static_cast<uint32_t>(span * ground_.fall >> 15);
  }

  /// The step of a body that rolls without slipping.
  Words roll_of(const BodyTrack& next, int32_t old_tilt) const {
    const auto across = [&](size_t lane) {
      return static_cast<uint32_t>(int64_t{Ints(next.turn)[lane]} * ground_.reach >> 17);
    };
    return Words{across(1), 0 - across(0), lift_of(tilt_of(next.orientation) - old_tilt), 0};
  }

  [[gnu::noinline]] void vote(Words place) {
    for (size_t lane = 0; lane < 3; ++lane) {
      uint32_t& usual = ground_.places[axis_of(lane)];
      uint8_t& votes = ground_.votes[axis_of(lane)];
      if (place[lane] - usual + 2 <= 4) {
        votes = static_cast<uint8_t>(std::min(votes + 3, 64));
      } else if (votes == 0) {
        usual = place[lane];
      } else {
        --votes;
      }
    }
  }

  /// Each follows a quantile: few tilted bodies are in the ground, and few outrun the fall.
  void learn(BodyMode kind, int32_t tilt, int32_t gap, int32_t lag) {
    const uint32_t reach = ground_.reach;
    const uint32_t fall = ground_.fall;
    const uint32_t better_reach = gap < 0 ? reach - (reach >> 8) : reach + (reach >> 16) + 16;
    const uint32_t better_fall = lag < 0 ? fall + 5 * (fall >> 7) + 5 : fall - (fall >> 7);
    ground_.reach = tilt > 600 ? better_reach : reach;
    ground_.fall = kind == flying ? better_fall : fall;
  }

 private:
  size_t axis_of(size_t lane) const { return (up_ + 1 + lane) % 3; }

  Ground& ground_;
  size_t up_;
};

}  // namespace snaprelay::codec::records
