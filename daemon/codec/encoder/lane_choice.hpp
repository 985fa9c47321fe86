#pragma once

#include <memory>

#include "codec/encoder/trial_cache.hpp"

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
  struct Progress;
  std::unique_ptr<Progress> progress_;
};

}  // namespace snaprelay::codec
