#pragma once

#include "base/time.hpp"
#include "codec/encoder/lane_choice.hpp"
#include "codec/format/basis.hpp"

namespace snaprelay::codec {

struct Placement {
  /// Below kLanes.
  uint8_t lane = 0;
  /// False while the lane's traffic will not shrink: store the frame and keep no state for it.
  bool worth_coding = true;
  /// The profile has a schema with kinds for this direction, and the frame fits none.
  bool misses_schema = false;
  /// For Codec::encode(). It lives as long as the sorter.
  LaneChoice* choice = nullptr;
};

/// Sorts one direction's frames into lanes of frames that resemble each other. Only the encoding
/// end runs it, so it may learn from every frame.
class LaneSorter {
 public:
  LaneSorter();
  ~LaneSorter();

  /// Lets the lanes share verdicts with those of the same game. It may be null.
  void share_trials(std::shared_ptr<TrialCache> trials);

  Placement place(const Profile* profile, Direction direction, Bytes frame, Instant now);

  /// What coding the frame placed last gave; `payload_bytes` equals `frame_bytes` if it was stored.
  void report(uint8_t lane, size_t frame_bytes, size_t payload_bytes);

 private:
  struct Lanes;
  std::unique_ptr<Lanes> lanes_;
};

}  // namespace snaprelay::codec
