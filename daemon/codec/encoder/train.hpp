#pragma once

#include <optional>

#include "base/time.hpp"
#include "codec/format/profile.hpp"

namespace snaprelay::codec {

struct TrainingOptions {
  std::optional<schema::Schema> schema;
  /// Lets the profile hold captured bytes. Every client receives the profile and can read them.
  bool include_content = false;
};

/// Learns frame -1 for both directions. Its memory does not grow with the frames added.
class Trainer {
 public:
  /// The schema, if any, must be sound.
  explicit Trainer(TrainingOptions options);
  ~Trainer();

  /// Call between recordings or players, so that no frame is coded against another's.
  void start_session();
  /// Frames come in the order sent; `time` counts from any start within the session.
  void add(Direction direction, Bytes frame, Instant time);

  /// Null, with the reason in `fault`, if the schema alone exceeds kMaxProfileBytes. Write its
  /// bytes() to the file.
  std::shared_ptr<const Profile> finish(std::string& fault) const;

 private:
  struct Progress;
  std::unique_ptr<Progress> progress_;
};

}  // namespace snaprelay::codec
