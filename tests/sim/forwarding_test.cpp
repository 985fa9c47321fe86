#include <gtest/gtest.h>

#include <cmath>

#include "sim/environment.hpp"
#include "sim/world/replay.hpp"

namespace snaprelay::sim {
namespace {

/// Two standard deviations of the count that random loss leaves.
double chance_margin(const Conditions& conditions, Direction direction) {
  double expected_losses = 0;
  size_t end = conditions.frames[direction].size();
  for (auto spell = conditions.spells.rbegin(); spell != conditions.spells.rend(); ++spell) {
    expected_losses += spell->lines[direction].loss * static_cast<double>(end - spell->first_tick);
    end = spell->first_tick;
  }
  return 2 * std::sqrt(expected_losses);
}

TEST(Forwarding, TheLinkDeliversAsManyFramesAsSoon) {
  const uint64_t first = from_environment("SNAPRELAY_SIM_SEED", 1);
  const uint64_t matches = from_environment("SNAPRELAY_SIM_MATCHES", 20);
  size_t link_total = 0;
  size_t plain_total = 0;
  for (uint64_t seed = first; seed < first + matches; ++seed) {
    const Conditions conditions = draw_conditions(seed);
    const auto coded = replay(conditions, Via::link);
    const auto plain = replay(conditions, Via::forwarding);
    for (const Direction direction : kDirections) {
      const std::vector<Duration>& ours = coded[direction];
      const std::vector<Duration>& theirs = plain[direction];
      SCOPED_TRACE(testing::Message() << name(direction) << " with SNAPRELAY_SIM_SEED=" << seed
                                      << " SNAPRELAY_SIM_MATCHES=1: " << conditions.description);
      EXPECT_GE(static_cast<double>(ours.size()),
                0.98 * static_cast<double>(theirs.size()) - chance_margin(conditions, direction));
      // Frames that only the link delivers, late, do not count against it.
      const size_t compared = std::min(ours.size(), theirs.size());
      // Rows and resends can fill a narrow line for a round trip or two before they give way.
      const bool repairs = conditions.setup.server.repair != link::Repair::off;
      const size_t percentile = repairs && conditions.narrow[direction] ? 90 : 99;
      EXPECT_LE(to_seconds(ours.at(compared * percentile / 100)),
                to_seconds(theirs.at(theirs.size() * 99 / 100) + conditions.tick));
      link_total += ours.size();
      plain_total += theirs.size();
    }
  }
  EXPECT_GE(static_cast<double>(link_total), 0.98 * static_cast<double>(plain_total));
  std::cout << link_total << " frames delivered by the link, " << plain_total << " by forwarding\n";
}

}  // namespace
}  // namespace snaprelay::sim
