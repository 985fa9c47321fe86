#include "codec/encoder/prior_learner.hpp"

#include <algorithm>
#include <array>

#include "codec/format/bitstream.hpp"
#include "codec/format/bytes/prior.hpp"
#include "codec/format/profile_parts.hpp"
#include "codec/format/records/prior.hpp"
#include "codec/format/versions.hpp"

namespace snaprelay::codec {
namespace {

/// Room for the sections' lengths to grow.
constexpr size_t kProfileSlackBytes = 16;

/// The newest state that one method gave in a lane, and what that method has cost there.
struct LaneSample {
  State state;
  uint64_t payload_bytes = 0;
};

using LaneSamples = std::array<LaneSample, kLanes>;

/// One prior serves all lanes, so it is taken from the lane where it can save most.
const State& costliest(const LaneSamples& samples) {
  const auto cheaper = [](const LaneSample& a, const LaneSample& b) {
    return a.payload_bytes < b.payload_bytes;
  };
  return std::max_element(samples.begin(), samples.end(), cheaper)->state;
}

struct LearnedDirection {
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

  LaneSamples bytes;
  LaneSamples inferred;
  std::array<State, schema::kMaxKinds> by_kind;
};

}  // namespace

struct PriorLearner::Learned {
  ProfileContents contents() const {
    ProfileContents contents{.schema = options.schema};
    const size_t taken = write_profile(contents).size() + kProfileSlackBytes;
    size_t room = kMaxProfileBytes - std::min(taken, kMaxProfileBytes);
    const auto spend = [&](Buffer& section, Buffer prior) {
      if (prior.size() > room) return;
      room -= prior.size();
      section = std::move(prior);
    };
    // Snapshots cost more than inputs do, so they have the first claim on the room.
    const records::Model* model = untrained ? untrained->parts().model.get() : nullptr;
    spend(contents.to_client.schema, to_client.schema_prior(model, room * 3 / 4));
    spend(contents.to_server.schema, to_server.schema_prior(model, room * 3 / 4));
    spend(contents.to_client.inferred, to_client.inferred_prior(room * 3 / 4));
    spend(contents.to_server.inferred, to_server.inferred_prior(room / 2));
    spend(contents.to_client.bytes, to_client.byte_prior(options.include_content, room * 3 / 4));
    spend(contents.to_server.bytes, to_server.byte_prior(options.include_content, room));
    return contents;
  }

  TrainingOptions options;
  /// The schema with no statistics, for its model. Null if it is too large.
  std::shared_ptr<const Profile> untrained;
  LearnedDirection to_client;
  LearnedDirection to_server;
  schema::Tables tables;
  Bitstream bitstream{kOldestVersion};
};

PriorLearner::PriorLearner(TrainingOptions options) : learned_(std::make_unique<Learned>()) {
  learned_->options = std::move(options);
  std::string fault;
  learned_->untrained = make_profile(fault);
}

PriorLearner::~PriorLearner() = default;

void PriorLearner::learn(const Basis& basis, uint8_t lane, Bytes frame, size_t payload_bytes,
                         const State& state) {
  LearnedDirection& own =
      basis.direction == Direction::to_client ? learned_->to_client : learned_->to_server;
  if (method_of(state) == Method::inferred && learned_->options.include_content) {
    // Only the byte codec's prior holds content, so it must see these frames too.
    LaneSample& content = own.bytes[lane];
    State next;
    learned_->bitstream.absorb({.reference = content.state.empty() ? nullptr : &content.state},
                               frame, next);
    content.state = std::move(next);
    content.payload_bytes += payload_bytes;
  }
  if (method_of(state) != Method::schema) {
    LaneSample& sample = (method_of(state) == Method::bytes ? own.bytes : own.inferred)[lane];
    sample.state = state;
    sample.payload_bytes += payload_bytes;
  } else if (schema::split_frame(*basis.profile->schema(), basis.direction, frame,
                                 learned_->tables)) {
    own.by_kind[learned_->tables.kind] = state;
  }
}

std::shared_ptr<const Profile> PriorLearner::make_profile(std::string& fault) const {
  return Profile::parse(write_profile(learned_->contents()), fault);
}

}  // namespace snaprelay::codec
