#pragma once

#include <optional>

#include "codec/format/basis.hpp"
#include "codec/format/profile.hpp"

namespace snaprelay::codec {

struct TrainingOptions {
  std::optional<schema::Schema> schema;
  /// Lets the profile hold captured bytes. Every client receives the profile and can read them.
  bool include_content = false;
};

/// Makes frame -1 for both directions out of the states that coding gave. link::Trainer drives it.
class PriorLearner {
 public:
  /// The schema, if any, must be sound.
  explicit PriorLearner(TrainingOptions options);
  ~PriorLearner();

  /// `state` came from codec version 1, under a profile that make_profile() gave.
  void learn(const Basis& basis, uint8_t lane, Bytes frame, size_t payload_bytes,
             const State& state);

  /// Null, with the reason in `fault`, if the schema alone exceeds kMaxProfileBytes.
  std::shared_ptr<const Profile> make_profile(std::string& fault) const;

 private:
  struct Learned;
  std::unique_ptr<Learned> learned_;
};

}  // namespace snaprelay::codec
