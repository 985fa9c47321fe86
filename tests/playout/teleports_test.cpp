#include "playout/match.hpp"

namespace snaprelay::playout {
namespace {

/// How many pictures show thing 1 strictly between the two places.
ptrdiff_t pictures_between(const std::vector<Picture>& pictures, double low, double high) {
  return std::ranges::count_if(pictures, [&](const Picture& picture) {
    return picture.things.at(1) > low && picture.things.at(1) < high;
  });
}

TEST(Teleports, AFastMoveIsNoneHoweverManySnapshotsAreLost) {
  for (const char* hints : {"teleport=50", ""}) {
    for (uint32_t lost = 1; lost <= 8; ++lost) {
      // A long delay bridges the gap by interpolation, and the usual one by projection.
      for (const Settings& settings : {Settings{}, Settings{.fixed_delay = 200ms}}) {
        ScriptedMatch match("u32", hints, settings);
        for (uint32_t n = 0; n < 130; ++n) {
          match.send(n * kTickMs, n, walker(30.0 * n), n >= 90 && n < 90 + lost);
        }
        expect_even(match.watch(1000, 2100), 30 * 60);
      }
    }
  }
}

TEST(Teleports, AJumpIsOneHoweverManySnapshotsAreLost) {
  for (const char* hints : {"teleport=50", ""}) {
    for (uint32_t lost = 0; lost <= 8; ++lost) {
      ScriptedMatch match("u32", hints, {.fixed_delay = 200ms});
      for (uint32_t n = 0; n < 130; ++n) {
        match.send(n * kTickMs, n, walker(n + (n >= 90 ? 100 : 0)), n >= 90 && n < 90 + lost);
      }
      EXPECT_EQ(pictures_between(match.watch(1000, 2100), 100, 189), 0) << hints << lost;
    }
  }
}

TEST(Teleports, AJumpIsOneHoweverLongTheServerWasQuiet) {
  for (const char* hints : {"teleport=50", ""}) {
    for (const uint32_t quiet : {0, 5, 30, 600}) {
      ScriptedMatch match("u32", hints, {.fixed_delay = 300ms, .hold = true});
      for (uint32_t n = 0; n < 60; ++n) match.send(n * kTickMs, n, walker(n));
      for (uint32_t n = 60 + quiet; n < 100 + quiet; ++n) match.send(n * kTickMs, n, walker(130));
      EXPECT_EQ(pictures_between(match.watch(0, (100 + quiet) * kTickMs), 59, 130), 0)
          << hints << quiet;
    }
  }
}

TEST(Teleports, AFasterEntityNearbyHidesNone) {
  for (const double speed : {0.0, 0.1}) {
    ScriptedMatch match;
    for (uint32_t n = 0; n < 130; ++n) {
      match.send(n * kTickMs, n, {{1, speed * n + (n >= 90 ? 50 : 0)}, {2, 20.0F * n}});
    }
    EXPECT_EQ(pictures_between(match.watch(1000, 2100), 12, 50), 0);
  }
}

TEST(Teleports, SettingOffFromRestIsNone) {
  ScriptedMatch match("u32", "", {.fixed_delay = 60ms});
  for (uint32_t n = 0; n < 130; ++n) match.send(n * kTickMs, n, walker(n > 90 ? n - 90 : 0));
  EXPECT_LT(steps_of(match.watch(1000, 2100), 1, 60).most, 1.1);
}

TEST(Entities, KeepMovingUntilTheyVanishUnlessNothingMayBeGuessed) {
  for (const bool hold : {false, true}) {
    ScriptedMatch match("u32", "", {.hold = hold});
    for (uint32_t n = 0; n < 30; ++n) {
      Things things = walker(n);
      if (n <= 20) things[2] = static_cast<float>(n);
      match.send(n * 100.0, n, things);
    }
    double behind = 0;
    for (const Picture& picture : match.watch(1000, 2900)) {
      if (picture.things.contains(2)) behind = picture.things.at(1) - picture.things.at(2);
    }
    EXPECT_NEAR(behind, hold ? 0.95 : 0, 0.06);
  }
}

}  // namespace
}  // namespace snaprelay::playout
