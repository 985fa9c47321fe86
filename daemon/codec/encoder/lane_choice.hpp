#pragma once

#include <memory>

#include "codec/encoder/trial_cache.hpp"
#include "schema/schema.hpp"

namespace snaprelay::codec {

/// What the encoder remembers of one lane: how it codes the frames, and when it thinks again. The
/// decoder needs none of it.
class LaneChoice {
 public:
  LaneChoice();
  ~LaneChoice();

  /// Forgets the lane's frames, when it is given to another stream.
  void reset();

  /// Null: the codec's own. It must outlive the lane.
  TrialCache* trials = nullptr;

 private:
  friend class Encoder;
  /// The trial cache has a weak pointer to it during a review.
  std::shared_ptr<LaneProgress> progress_;
};

/// Where a LaneSorter has put a frame.
struct Placement {
  /// Below kLanes.
  uint8_t lane = 0;
  /// False while the lane's traffic will not shrink: store the frame and keep no state for it.
  bool worth_coding = true;
  /// The profile has a schema with kinds for this direction, and the frame fits none.
  bool misses_schema = false;
  /// It lives as long as the sorter.
  LaneChoice* choice = nullptr;
  /// The frame as the schema splits it, if it does. Coding the frame uses them up.
  schema::Tables* tables = nullptr;
  /// For the caller to set: a new profile is on its way, and will end what is chosen now.
  bool awaits_profile = false;
};

}  // namespace snaprelay::codec
