#include <gtest/gtest.h>

#include "sim/environment.hpp"
#include "sim/world/scenario.hpp"

namespace snaprelay::sim {
namespace {

TEST(Faults, FramesArriveExactAndOnceAndDeliveryResumes) {
  const uint64_t frames = from_environment("SNAPRELAY_SIM_FRAMES", 80'000);
  const double repair_chance =
      static_cast<double>(from_environment("SNAPRELAY_SIM_REPAIR_PERCENT", 50)) / 100;
  Totals totals;
  for (uint64_t seed = from_environment("SNAPRELAY_SIM_SEED", 1); totals.frames_sent < frames;
       ++seed) {
    try {
      play_scenario(seed, repair_chance, totals);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what() << "\nReplay it with SNAPRELAY_SIM_SEED=" << seed
                    << " SNAPRELAY_SIM_FRAMES=1";
    }
  }
  std::cout << totals.frames_sent << " frames sent, " << totals.frames_delivered << " delivered, "
            << totals.frames_rebuilt << " of them rebuilt and " << totals.frames_waited
            << " after a wait, " << totals.faults << " faults\n";
}

}  // namespace
}  // namespace snaprelay::sim
