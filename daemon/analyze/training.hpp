#pragma once

#include "analyze/recording.hpp"
#include "codec/encoder/train.hpp"

namespace snaprelay::analyze {

/// Each takes a pass over the file, and more of one match teach nothing new.
inline constexpr size_t kMaxTrainingPlayers = 16;

struct Lessons {
  uint64_t frames = 0;
  /// In the directions that the schema describes.
  uint64_t schema_misses = 0;
};

/// Shows the trainer each player's frames in turn. `schema` is the trainer's, or null.
Lessons train_on(const Recording& recording, const schema::Schema* schema, codec::Trainer& trainer);

}  // namespace snaprelay::analyze
