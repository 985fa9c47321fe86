#pragma once

#include "analyze/recording.hpp"
#include "link/offline/trainer.hpp"

namespace snaprelay::analyze {

/// Each takes a pass over the file, and more of one match teach nothing new.
inline constexpr size_t kMaxTrainingPlayers = 16;

struct TrainingCounts {
  uint64_t frames = 0;
  /// In the directions that the schema describes.
  uint64_t schema_misses = 0;
};

/// Shows the trainer each player's frames in playback. `schema` is the trainer's, or null.
TrainingCounts train_on(const Recording& recording, const schema::Schema* schema,
                        link::Trainer& trainer);

}  // namespace snaprelay::analyze
