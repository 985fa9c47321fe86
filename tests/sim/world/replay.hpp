#pragma once

#include "sim/world/conditions.hpp"

namespace snaprelay::sim {

enum class Via : uint8_t { link, forwarding };

/// Plays the match from the end of the handshake on, and gives the time that each delivered frame
/// took, in rising order. A frame's first packet meets the same loss and jitter either way. Throws
/// if a frame arrives wrong or twice.
PerDirection<std::vector<Duration>> replay(const Conditions& conditions, Via via);

}  // namespace snaprelay::sim
