#include "codec/encoder/train.hpp"

#include <algorithm>
#include <deque>

#include "codec/encoder/encoder.hpp"
#include "codec/encoder/lanes.hpp"
#include "codec/format/bytes/prior.hpp"
#include "codec/format/profile_parts.hpp"
#include "codec/format/records/prior.hpp"
#include "codec/format/versions.hpp"

// The trainer runs the real codec over the frames as a link would. Every so often it starts afresh
// under the profile learned so far, so that the models also learn what first frames are like.
namespace snaprelay::codec {
namespace {

constexpr Duration kTrainedAckDelay = std::chrono::milliseconds(90);
constexpr size_t kMostFramesInFlight = 6;
constexpr size_t kEpisodeFrames = 128;
/// Room for the sections' lengths to grow.
constexpr size_t kProfileSlackBytes = 16;

/// The newest state that one method gave in a lane, and what that method has cost there.
struct Lesson {
  State state;
  uint64_t payload_bytes = 0;
};

using Lessons = std::array<Lesson, kLanes>;

/// One prior serves all lanes, so it is taken from the lane where it can save most.
const State& costliest(const Lessons& lessons) {
  const auto cheaper = [](const Lesson& a, const Lesson& b) {
    return a.payload_bytes < b.payload_bytes;
  };
  return std::max_element(lessons.begin(), lessons.end(), cheaper)->state;
}

struct FrameInFlight {
  State state;
  Instant time;
};

struct TrainedStream {
  /// The lane's reference for a frame sent now, which is then the first in flight; or null.
  const State* reference(uint8_t lane, Instant now) {
    std::deque<FrameInFlight>& frames = in_flight[lane];
    const auto acked = [&](size_t index) {
      return index < frames.size() && (now - frames[index].time >= kTrainedAckDelay ||
                                       frames.size() - index >= kMostFramesInFlight);
    };
    while (acked(1)) frames.pop_front();
    return acked(0) ? &frames.front().state : nullptr;
  }

  Buffer schema_prior(const records::Model* model, size_t limit_bytes) const {
    std::vector<Bytes> bodies;
    for (const State& state : by_kind) {
      if (!state.empty()) bodies.push_back(body_of(state));
    }
    return bodies.empty() ? Buffer() : records::make_prior(model, bodies, limit_bytes);
  }

  Buffer inferred_prior(size_t limit_bytes) const {
    const State& state = costliest(inferred);
    if (state.empty()) return {};
    return records::make_prior(nullptr, std::array{body_of(state)}, limit_bytes);
  }

  Buffer byte_prior(bool include_content, size_t limit_bytes) const {
    const State& state = costliest(bytes);
    if (state.empty()) return {};
    return include_content ? bytewise::make_content_prior(body_of(state), limit_bytes)
                           : bytewise::make_prior(body_of(state), limit_bytes);
  }

  LaneSorter sorter;
  std::array<std::deque<FrameInFlight>, kLanes> in_flight;
  Lessons bytes;
  Lessons inferred;
  std::array<State, schema::kMaxKinds> by_kind;
};

}  // namespace

struct Trainer::Progress {
  ProfileContents learned() const {
    ProfileContents contents{.schema = options.schema};
    const size_t taken = write_profile(contents).size() + kProfileSlackBytes;
    size_t room = kMaxProfileBytes - std::min(taken, kMaxProfileBytes);
    const auto spend = [&](Buffer& section, Buffer prior) {
      if (prior.size() > room) return;
      room -= prior.size();
      section = std::move(prior);
    };
    // Snapshots cost more than inputs do, so they have the first claim on the room.
    const records::Model* model = profile ? profile->parts().model.get() : nullptr;
    spend(contents.to_client.schema, to_client.schema_prior(model, room * 3 / 4));
    spend(contents.to_server.schema, to_server.schema_prior(model, room * 3 / 4));
    spend(contents.to_client.inferred, to_client.inferred_prior(room * 3 / 4));
    spend(contents.to_server.inferred, to_server.inferred_prior(room / 2));
    spend(contents.to_client.bytes, to_client.byte_prior(options.include_content, room * 3 / 4));
    spend(contents.to_server.bytes, to_server.byte_prior(options.include_content, room));
    return contents;
  }

  void start_episode() {
    std::string fault;
    profile = Profile::parse(write_profile(learned()), fault);
    to_client.in_flight = {};
    to_server.in_flight = {};
    episode_frames = 0;
  }

  void add(Direction direction, Bytes frame, Instant time) {
    TrainedStream& stream = direction == Direction::to_client ? to_client : to_server;
    const uint8_t lane = stream.sorter.place(profile.get(), direction, frame, time).lane;
    const Basis basis{profile.get(), direction, stream.reference(lane, time)};
    const auto distance =
        static_cast<uint32_t>(basis.reference ? stream.in_flight[lane].size() : 1);
    State next;
    const bool coded = codec.encode(basis, frame, distance, payload, next) == Form::coded;

    if (method_of(next) != Method::schema) {
      Lesson& lesson = (method_of(next) == Method::bytes ? stream.bytes : stream.inferred)[lane];
      lesson.state = next;
      lesson.payload_bytes += coded ? payload.size() : frame.size();
    } else if (schema::split_frame(*profile->schema(), direction, frame, tables)) {
      stream.by_kind[tables.kind] = next;
    }
    stream.in_flight[lane].push_back({std::move(next), time});
  }

  TrainingOptions options;
  /// Null only if the schema is too large, which finish() reports.
  std::shared_ptr<const Profile> profile;
  size_t episode_frames = 0;
  TrainedStream to_client;
  TrainedStream to_server;
  Bitstream bitstream{kOldestVersion};
  Encoder codec{bitstream};
  Buffer payload;
  schema::Tables tables;
};

Trainer::Trainer(TrainingOptions options) : progress_(std::make_unique<Progress>()) {
  progress_->options = std::move(options);
  progress_->start_episode();
}

Trainer::~Trainer() = default;

void Trainer::start_session() {
  if (progress_->episode_frames != 0) progress_->start_episode();
}

void Trainer::add(Direction direction, Bytes frame, Instant time) {
  if (progress_->episode_frames == kEpisodeFrames) progress_->start_episode();
  ++progress_->episode_frames;
  progress_->add(direction, frame, time);
}

std::shared_ptr<const Profile> Trainer::finish(std::string& fault) const {
  return Profile::parse(write_profile(progress_->learned()), fault);
}

}  // namespace snaprelay::codec
