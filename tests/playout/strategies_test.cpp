#include "playout/arena.hpp"

namespace snaprelay::playout {
namespace {

const Settings kExtrapolate = {.strategy = Strategy::extrapolate};

TEST(Playout, GivesNothingWithoutASnapshotOrASchema) {
  Screen screen({}, nullptr);
  EXPECT_FALSE(screen.playout.push(bytes_of(Units(1)), {0ms}, player_time(0)));
  screen.playout.set_schema(arena_schema());
  EXPECT_FALSE(screen.playout.push(as_bytes("hello"), {0ms}, player_time(0)));
  EXPECT_FALSE(screen.playout.sample(player_time(0)));
}

TEST(Playout, DrawsTheMessageThatTheSettingsName) {
  Screen screen({.kind = "chat"});
  EXPECT_FALSE(screen.playout.push(bytes_of(Units(1)), {0ms}, player_time(0)));
  EXPECT_TRUE(screen.playout.push(as_bytes("hello"), {0ms}, player_time(0)));
}

TEST(Playout, ANewSchemaKeepsWhatIsBuffered) {
  Screen screen({.fixed_delay = 100ms});
  screen.arrive(0, {{.x = 0}});
  screen.arrive(100, {{.x = 10}});
  screen.playout.set_schema(arena_schema("bounds=0..800"));
  EXPECT_EQ(screen.unit(150).x, 5);
}

TEST(Playout, BuffersABoundedNumberOfSnapshots) {
  Screen screen({.fixed_delay = 10s});
  for (int tick = 0; tick < 1000; ++tick) screen.arrive(tick, {{.x = tick * 1.0F}});
  EXPECT_EQ(screen.unit(1000).x, 1000 - Playout::kMaxSnapshots);
}

TEST(Latest, DrawsTheNewestSnapshotAsItIs) {
  Screen screen({.strategy = Strategy::latest});
  screen.arrive(0, {{.x = 0}});
  screen.arrive(40, {{.x = 40}});
  screen.arrive(20, {{.x = 20}}, 25);
  EXPECT_EQ(screen.unit(45).x, 40);
  EXPECT_EQ(screen.unit(90).x, 40);
}

TEST(Interpolate, TakesTimeFromStampsNotArrivals) {
  Screen screen({.fixed_delay = 100ms});
  screen.arrive(0, {{.x = 0}});
  screen.arrive(20, {{.x = 20}}, 70);
  EXPECT_EQ(screen.unit(105).x, 5);
}

TEST(Interpolate, UsesALateSnapshotThatCanStillBeShown) {
  Screen screen({.fixed_delay = 100ms});
  screen.arrive(0, {{.x = 0}});
  screen.arrive(40, {{.x = 0}});
  screen.draw(90);
  screen.arrive(20, {{.x = 8}}, 75);
  EXPECT_EQ(screen.unit(120).x, 8);
  EXPECT_EQ(screen.playout.stats().snapshots_too_late, 0U);
  screen.arrive(10, {{.x = 99}}, 115);
  EXPECT_EQ(screen.unit(130).x, 4);
  EXPECT_EQ(screen.playout.stats().snapshots_too_late, 1U);
}

TEST(Interpolate, BridgesAGapForABoundedTime) {
  Screen screen({.fixed_delay = 20ms, .max_extrapolation = 60ms});
  screen.arrive(0, {{.x = 0}});
  screen.arrive(20, {{.x = 20}});
  EXPECT_FLOAT_EQ(screen.unit(70).x, 50);
  EXPECT_TRUE(screen.last.starved);
  EXPECT_FLOAT_EQ(screen.unit(200).x, 80);
}

TEST(Interpolate, WithHoldNeverLeavesTheServersPath) {
  Screen screen({.fixed_delay = 20ms, .hold = true});
  screen.arrive(0, {{.x = 0}});
  screen.arrive(20, {{.x = 20}});
  EXPECT_EQ(screen.unit(70).x, 20);
  screen.arrive(80, {{.x = 14}});
  EXPECT_FLOAT_EQ(screen.unit(80).x, 16);
}

TEST(Extrapolate, ProjectsByTheDeclaredVelocity) {
  Screen screen(kExtrapolate, arena_schema("rate=speed"));
  screen.arrive(0, {{.x = 10, .speed = 500}});
  EXPECT_FLOAT_EQ(screen.unit(40).x, 30);
  EXPECT_FLOAT_EQ(screen.unit(250).x, 110);
}

TEST(Extrapolate, BouncesAtABound) {
  Screen screen(kExtrapolate, arena_schema("rate=speed bounds=0..800"));
  screen.arrive(0, {{.x = 790, .speed = 500}});
  EXPECT_FLOAT_EQ(screen.unit(60).x, 780);
}

TEST(Extrapolate, StopsAtABoundWhereTheUnitLastStopped) {
  Screen screen(kExtrapolate, arena_schema("rate=speed bounds=0..800"));
  screen.arrive(0, {{.x = 795, .speed = 500}});
  screen.arrive(20, {{.x = 800}});
  screen.arrive(40, {{.x = 790, .speed = 500}});
  EXPECT_EQ(screen.unit(100).x, 800);
}

TEST(Extrapolate, WithoutAVelocityStopsAtABound) {
  Screen screen(kExtrapolate, arena_schema("bounds=0..800"));
  screen.arrive(0, {{.x = 20}});
  screen.arrive(20, {{.x = 10}});
  EXPECT_EQ(screen.unit(100).x, 0);
}

TEST(Extrapolate, BlendsACorrectionIn) {
  Screen screen(kExtrapolate, arena_schema("rate=speed"));
  screen.arrive(0, {{.x = 0, .speed = 500}});
  EXPECT_FLOAT_EQ(screen.unit(40).x, 20);
  screen.arrive(40, {{.x = 10}});
  EXPECT_FLOAT_EQ(screen.unit(40).x, 20);
  EXPECT_FLOAT_EQ(screen.unit(90).x, 15);
  EXPECT_EQ(screen.unit(140).x, 10);
}

TEST(Stopping, EveryStrategyReachesTheExactFinalValue) {
  const Units final = {
      {.heading = 777, .x = 33.333F, .yaw = 12.3F, .turn = {0.1F, 0.2F, 0.3F, 0.9F}}};
  for (const Strategy strategy : {Strategy::interpolate, Strategy::extrapolate, Strategy::hybrid}) {
    for (const bool server_goes_quiet : {false, true}) {
      Screen screen({.strategy = strategy});
      for (int now = 0; now < 1000; now += 5) {
        if (now % 20 == 0 && (now <= 300 || !server_goes_quiet)) {
          screen.arrive(now, now < 300 ? Units{{.x = now / 9.0F}} : final);
        }
        screen.draw(now);
      }
      EXPECT_EQ(as_text(screen.last.frame), as_text(bytes_of(final)));
    }
  }
}

/// Unit 1 is the player's, and each input moves it 10. Unit 2 is the world.
struct Predicted : Screen {
  explicit Predicted(Prediction prediction = {})
      : Screen({.strategy = Strategy::hybrid, .fixed_delay = 20ms}) {
    prediction.player = 7;
    prediction.step = [](std::span<uint8_t> snapshot, size_t own_offset_bytes, Bytes input) {
      Units units = items_of<Unit>(snapshot);
      units[own_offset_bytes / sizeof(Unit)].x += input[0];
      ++units[0].health;
      std::memcpy(snapshot.data(), units.data(), snapshot.size());
    };
    playout.set_prediction(prediction);
  }

  void server(double sent_ms, uint16_t last_input, float x) {
    arrive(sent_ms, {{.id = 2, .x = static_cast<float>(sent_ms)},
                     {.id = 1, .owner = 7, .last_input = last_input, .x = x}});
  }
  void press(uint64_t number) { playout.add_input(number, Buffer{10}); }
  float own_x(double now_ms) { return draw(now_ms).at(1).x; }
};

TEST(Hybrid, PredictsThePlayerAndInterpolatesTheWorld) {
  Predicted game;
  game.server(0, 0, 0);
  game.server(20, 0, 0);
  game.press(1);
  game.press(2);
  EXPECT_EQ(game.own_x(30), 20);
  EXPECT_EQ(game.unit(30).x, 10);
  EXPECT_EQ(game.unit(30).health, 0U);
}

TEST(Hybrid, ReplaysOnlyTheInputsThatTheSnapshotLacks) {
  for (const uint64_t first : {1, 65535, 3 * 65536 - 1}) {
    Predicted game;
    game.server(0, first - 1, 0);
    for (uint64_t i = 0; i < 3; ++i) game.press(first + i);
    game.server(20, first + 1, 20);
    EXPECT_EQ(game.playout.predictor().pending_inputs(), 1U);
    EXPECT_EQ(game.own_x(20), 30);
    EXPECT_EQ(game.own_x(500), 30);
  }
}

TEST(Hybrid, SmoothsWhatItGotWrong) {
  Predicted game;
  game.server(0, 0, 0);
  game.press(1);
  EXPECT_EQ(game.own_x(20), 10);
  game.server(20, 1, 2);
  EXPECT_EQ(game.own_x(20), 10);
  EXPECT_FLOAT_EQ(game.own_x(70), 6);
  EXPECT_EQ(game.own_x(120), 2);
  game.server(40, 1, 2);
  const GuessStats& stats = game.playout.predictor().stats();
  EXPECT_EQ(stats.checked, 2U);
  EXPECT_EQ(stats.wrong, 1U);
  EXPECT_EQ(stats.distance_max, 8);
}

TEST(Hybrid, ARespawnOfThePlayerDoesNotSlideEvenWithoutAHint) {
  Predicted game;
  for (uint16_t tick = 0; tick < 10; ++tick) {
    game.server(20 * tick, tick, 10.0F * tick);
    game.press(tick + 1);
    game.draw(20 * tick);
  }
  game.server(200, 10, 5000);
  EXPECT_EQ(game.own_x(210), 5000);
}

TEST(Hybrid, SpreadsAnInputOverItsInterval) {
  Predicted game({.input_interval = 20ms});
  game.server(0, 0, 0);
  game.draw(0);
  game.press(1);
  EXPECT_FLOAT_EQ(game.own_x(5), 2.5);
  EXPECT_EQ(game.own_x(20), 10);
}

TEST(Hybrid, CanDrawAWholeDuplicatedWorld) {
  Predicted game({.whole_world = true});
  game.server(0, 0, 0);
  game.press(1);
  game.press(2);
  EXPECT_EQ(game.unit(0).health, 2U);
}

TEST(Hybrid, KeepsABoundedNumberOfInputs) {
  Predicted game;
  for (uint64_t number = 1; number < 1000; ++number) game.press(number);
  EXPECT_EQ(game.playout.predictor().pending_inputs(), Predictor::kMaxInputs);
}

}  // namespace
}  // namespace snaprelay::playout
