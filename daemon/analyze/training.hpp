#pragma once

#include "analyze/recording.hpp"
#include "codec/train.hpp"

namespace snaprelay::analyze {

/// Each takes a pass over the file, and more of one match teach nothing new.
inline constexpr size_t kMaxTrainingPlayers = 16;

/// Shows the trainer each player's frames in turn. Returns how many there were.
uint64_t train_on(const Recording& recording, codec::Trainer& trainer);

}  // namespace snaprelay::analyze
