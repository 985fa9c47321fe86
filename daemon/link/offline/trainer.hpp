#pragma once

#include "codec/encoder/prior_learner.hpp"
#include "link/offline/lossless_encoder.hpp"

namespace snaprelay::link {

/// Learns a profile by running the link's encoder over recorded frames. Its memory does not grow
/// with the frames added.
class Trainer final : private CodingObserver {
 public:
  /// The schema, if any, must be sound.
  explicit Trainer(codec::TrainingOptions options);

  /// Call between recordings or players, so that no frame is coded against another's.
  void start_session();
  /// Frames come in the order sent; `time` counts from any start within the session.
  void add(Direction direction, Bytes frame, Instant time);

  /// Null, with the reason in `fault`, if the schema alone exceeds kMaxProfileBytes. Write its
  /// bytes() to the file.
  ProfilePointer finish(std::string& fault) const { return learner_.make_profile(fault); }

 private:
  void on_coded(const Coding& coding) override;
  void start_episode();

  codec::PriorLearner learner_;
  Workspace workspace_;
  LosslessEncoder to_client_;
  LosslessEncoder to_server_;
  size_t episode_frames_ = 0;
};

}  // namespace snaprelay::link
