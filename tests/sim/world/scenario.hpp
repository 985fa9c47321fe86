#pragma once

#include <cstdint>

namespace snaprelay::sim {

struct Totals {
  uint64_t frames_sent = 0;
  uint64_t frames_delivered = 0;
  uint64_t frames_rebuilt = 0;
  uint64_t frames_waited = 0;
  uint64_t faults = 0;
};

/// Plays a match that the seed decides: its settings, its traffic, and faults with calm between
/// them. Throws if a frame arrives wrong or twice, a limit is passed, or delivery does not resume.
/// Repair is on with the given chance, which is drawn again at each reload.
void play_scenario(uint64_t seed, double repair_chance, Totals& totals);

}  // namespace snaprelay::sim
