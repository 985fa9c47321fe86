#include <cmath>
#include <limits>
#include <numbers>

#include "playout/arena.hpp"

namespace snaprelay::playout {
namespace {

/// Two snapshots 100 ms apart, drawn at `share` of the way.
Units between(const Units& from, const Units& to, double share,
              std::shared_ptr<const schema::Schema> schema = arena_schema()) {
  Screen screen({.fixed_delay = 100ms}, std::move(schema));
  screen.arrive(0, from);
  screen.arrive(100, to);
  return screen.draw(100 + 100 * share);
}

template <typename Item>
std::vector<Item> halfway(const std::string& messages, const std::vector<Item>& from,
                          const std::vector<Item>& to) {
  Screen screen({.fixed_delay = 100ms}, schema_from(messages));
  EXPECT_TRUE(screen.playout.push(bytes_of(from), {0ms}, player_time(0)));
  EXPECT_TRUE(screen.playout.push(bytes_of(to), {100ms}, player_time(100)));
  return items_of<Item>(screen.playout.sample(player_time(150)).value_or(Sample{}).frame);
}

std::array<float, 4> about_z(double degrees) {
  const double half = degrees * std::numbers::pi / 360;
  return {0, 0, static_cast<float>(std::sin(half)), static_cast<float>(std::cos(half))};
}

TEST(Smoothing, LinearFieldsBlendAndOthersStep) {
  const Unit drawn = between({{.x = 10, .health = 100}}, {{.x = 50, .health = 0}}, 0.75).at(0);
  EXPECT_FLOAT_EQ(drawn.x, 40);
  EXPECT_EQ(drawn.health, 100U);
}

TEST(Smoothing, TheBlendIsClampedBeforeTheFirstSnapshot) {
  Screen screen({.fixed_delay = 500ms});
  screen.arrive(0, {{.x = 10}});
  screen.arrive(100, {{.x = 50}});
  EXPECT_EQ(screen.unit(100).x, 10);
}

TEST(Smoothing, AnglesGoTheShortWayRound) {
  const Units from = {{.heading = 65000, .yaw = 350}};
  const Units to = {{.heading = 464, .yaw = 30}};
  EXPECT_NEAR(between(from, to, 0.125).at(0).yaw, 355, 1e-3);
  EXPECT_NEAR(between(from, to, 0.75).at(0).yaw, 20, 1e-3);
  EXPECT_EQ(between(from, to, 0.75).at(0).heading, 214);
}

TEST(Smoothing, ASignedAngleStaysSigned) {
  EXPECT_NEAR(between({{.yaw = 170}}, {{.yaw = -170}}, 0.75).at(0).yaw, -175, 1e-3);
}

TEST(Smoothing, QuaternionsTurnAtAnEvenPaceWhateverTheirSign) {
  for (const double end_degrees : {120, 480}) {
    const Unit drawn =
        between({{.turn = about_z(0)}}, {{.turn = about_z(end_degrees)}}, 0.25).at(0);
    for (size_t i = 0; i < 4; ++i) EXPECT_NEAR(drawn.turn[i], about_z(30)[i], 1e-5);
  }
}

TEST(Smoothing, APackedQuaternionChangesItsLargestComponent) {
  const auto small = [](float value) {
    return static_cast<int32_t>(std::lround((value * std::numbers::sqrt2 + 1) * 500));
  };
  const auto drawn = halfway<int32_t>(
      "  m:\n    largest: i32 quaternion_largest\n    rest: i32[3] quaternion bounds=0..1000\n",
      {3, 500, 500, small(about_z(80)[2])}, {2, 500, 500, small(about_z(140)[3])});
  EXPECT_EQ(drawn.at(0), 2);
  EXPECT_NEAR(drawn.at(3), small(about_z(110)[3]), 1);
}

TEST(Smoothing, TheGamesOwnLayoutIsKept) {
  // A big-endian number, then a signed bit field between two others.
  EXPECT_EQ(
      halfway<uint8_t>("  m:\n    x: u16be position\n    a: u1\n    y: i6 position\n    b: u1\n",
                       {0x00, 0xF0, 0b1'111000'1}, {0x01, 0x30, 0b0'000100'0}),
      (Buffer{0x01, 0x10, 0b1'111110'1}));
}

TEST(Smoothing, ATagIsNeverProjected) {
  Screen screen({.strategy = Strategy::extrapolate},
                schema_from("  m:\n    type: u8 tag=7 position rate=v\n"
                            "    x: u8 position rate=v\n    v: u8\n"));
  ASSERT_TRUE(screen.playout.push(Buffer{7, 0, 100}, {ms(0)}, player_time(0)));
  EXPECT_EQ(items_of<uint8_t>(screen.playout.sample(player_time(50)).value().frame),
            (Buffer{7, 5, 100}));
}

TEST(Smoothing, NestedRecordsFollowTheirParent) {
  EXPECT_EQ(
      halfway<uint8_t>(
          "  m:\n    teams[u8]:\n      id: u8 key\n      members[u8]:\n        x: u8 position\n",
          {2, 7, 1, 10, 9, 2, 100, 110}, {2, 9, 2, 104, 114, 7, 1, 20}),
      (Buffer{2, 7, 1, 15, 9, 2, 102, 112}));
}

TEST(Smoothing, NumbersThatAreNotFinitePassThroughAndLeaveNoTrace) {
  Screen screen({});
  const float nan = std::numeric_limits<float>::quiet_NaN();
  for (int tick = 0; tick < 50; ++tick) {
    const float x = tick == 10 ? nan : tick == 11 ? INFINITY : 5;
    screen.arrive(20 * tick, {{.x = x, .turn = {0, 0, 0, x / 5}}});
    const Unit drawn = screen.unit(20 * tick + 5);
    if (tick < 10 || tick > 14) {
      EXPECT_EQ(drawn.x, 5) << tick;
      EXPECT_EQ(drawn.turn[3], 1) << tick;
    }
  }
}

TEST(Entities, AreMatchedByKeyNotByPlace) {
  const Units drawn = between({{.id = 1, .x = 0}, {.id = 2, .x = 100}},
                              {{.id = 2, .x = 110}, {.id = 1, .x = 10}}, 0.5);
  EXPECT_EQ(drawn.at(0).x, 5);
  EXPECT_EQ(drawn.at(1).x, 105);
}

TEST(Entities, AppearAndVanishOnThePlayoutClock) {
  const Units from = {{.id = 1, .x = 3}};
  const Units to = {{.id = 2, .x = 70}, {.id = 3}};
  ASSERT_EQ(between(from, to, 0.99).size(), 1U);
  EXPECT_EQ(between(from, to, 0.99).at(0).x, 3);
  ASSERT_EQ(between(from, to, 1).size(), 2U);
  EXPECT_EQ(between(from, to, 1).at(0).x, 70);
}

TEST(Teleports, ADeclaredDistanceDoesNotSlide) {
  EXPECT_EQ(between({{.x = 0}}, {{.x = 60}}, 0.5, arena_schema("teleport=50")).at(0).x, 0);
  EXPECT_EQ(between({{.x = 0}}, {{.x = 40}}, 0.5, arena_schema("teleport=50")).at(0).x, 20);
}

TEST(Teleports, ARespawnCounterDoesNotSlide) {
  EXPECT_EQ(
      between({{.lives = 3, .x = 0}}, {{.lives = 2, .x = 8}}, 0.5, arena_schema("", "teleport"))
          .at(0)
          .x,
      0);
}

TEST(Teleports, AreGuessedWithoutAHintInEveryStrategy) {
  for (const Strategy strategy : {Strategy::interpolate, Strategy::extrapolate}) {
    Screen screen({.strategy = strategy});
    for (int now = 0; now < 1000; now += 5) {
      if (now % 20 == 0) screen.arrive(now, {{.x = (now < 500 ? 0 : 5000) + now / 10.0F}});
      const float x = screen.unit(now).x;
      EXPECT_TRUE(x <= 55 || (x >= 5050 && x <= 5100)) << x << " at " << now;
    }
  }
}

TEST(Teleports, AreGuessedInAWorldThatStoodStill) {
  Screen screen({.fixed_delay = 20ms});
  for (int now = 0; now <= 100; now += 20) screen.arrive(now, {{.x = now < 100 ? 0.0F : 900.0F}});
  EXPECT_EQ(screen.unit(110).x, 0);
}

TEST(Teleports, AFastUnitAmongSlowOnesIsSoonBelieved) {
  Screen screen({.fixed_delay = 20ms});
  for (int now = 0; now <= 200; now += 20) {
    Units units = {{.id = 1, .x = now / 100.0F}};
    if (now >= 100) units.push_back({.id = 2, .x = now * 1.0F});
    screen.arrive(now, units);
  }
  EXPECT_EQ(screen.draw(210).at(1).x, 190);
  EXPECT_EQ(screen.playout.stats().snapshots, 11U);
}

}  // namespace
}  // namespace snaprelay::playout
