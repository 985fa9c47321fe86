#include "link/offline/trainer.hpp"

#include <utility>

namespace snaprelay::link {
namespace {

/// Priors have the format of this codec version, whichever version uses them.
constexpr uint8_t kTrainedVersion = codec::kOldestVersion;
/// A usual time from a frame to its ACK. The models learn how much changes over that time.
constexpr Duration kTrainedAckDelay = std::chrono::milliseconds(90);
/// The same at 60 Hz, for recordings whose frames come faster or have no times.
constexpr size_t kTrainedAckDistance = 6;
/// After this many frames the lanes start afresh under the profile learned so far, so that the
/// models also learn what first frames are like.
constexpr size_t kEpisodeFrames = 128;

}  // namespace

Trainer::Trainer(codec::TrainingOptions options)
    : learner_(std::move(options)),
      to_client_(Direction::to_client, workspace_, *this, kTrainedVersion),
      to_server_(Direction::to_server, workspace_, *this, kTrainedVersion) {
  start_episode();
}

void Trainer::start_episode() {
  // Null only if the schema is too large, which finish() reports.
  std::string fault;
  const ProfilePointer profile = learner_.make_profile(fault);
  to_client_.use_profile(profile);
  to_server_.use_profile(profile);
  episode_frames_ = 0;
}

void Trainer::start_session() {
  if (episode_frames_ != 0) start_episode();
}

void Trainer::add(Direction direction, Bytes frame, Instant time) {
  if (episode_frames_ == kEpisodeFrames) start_episode();
  ++episode_frames_;
  LosslessEncoder& encoder = direction == Direction::to_client ? to_client_ : to_server_;
  encoder.acknowledge([&](const LosslessEncoder::InFlight& sent) {
    return time - sent.sent_at >= kTrainedAckDelay || sent.lane_frames_back >= kTrainedAckDistance;
  });
  encoder.encode(frame, time);
}

void Trainer::on_coded(const Coding& coding) {
  learner_.learn(coding.basis, coding.lane, coding.frame, coding.payload.size(), coding.state);
}

}  // namespace snaprelay::link
