#include <gtest/gtest.h>

#include "demo/simulation.hpp"

namespace snaprelay::demo {
namespace {

using namespace std::chrono_literals;

/// Draws the true game 30 ms late at 100 Hz for half a second, after `spoil` has had its way.
Score judge(const std::function<void(int frame, World&)>& spoil) {
  Meter meter;
  for (int frame = 0; frame <= 50; ++frame) {
    World world{.time_ms = 10U * frame, .ball = ball_at(frame / 100.0)};
    spoil(frame, world);
    meter.add(10ms * frame + 30ms, world, 0);
  }
  return meter.score();
}

TEST(Meter, FindsNothingWrongWithTheTrueGame) {
  const Score score = judge([](int, World&) {});
  EXPECT_NEAR(score.delay_ms, 30, 1e-6);
  EXPECT_EQ(score.frozen_percent + score.jump_percent + score.out_of_field_percent, 0);
  EXPECT_LT(score.worst_error_px, 0.01);
}

TEST(Meter, CountsARepeatedFrameAndTheJumpAfterIt) {
  const Score score = judge([](int frame, World& world) {
    if (frame == 20) world.ball = ball_at(0.19);
  });
  EXPECT_DOUBLE_EQ(score.frozen_percent, 2);
  EXPECT_DOUBLE_EQ(score.jump_percent, 2);
  EXPECT_NEAR(score.worst_error_px, 5.7, 0.01);
}

TEST(Meter, CountsABallOutsideTheField) {
  const Score score = judge([](int frame, World& world) {
    if (frame == 20) world.ball.x = 800.5;
  });
  EXPECT_DOUBLE_EQ(score.out_of_field_percent, 100.0 / 51);
}

/// The default settings and the low-latency preset, over ten minutes.
void expect_targets(const Scenario& scenario) {
  SCOPED_TRACE(testing::Message() << "seed " << scenario.seed << ", loss " << scenario.network.loss
                                  << ", " << scenario.frames_per_second << " Hz");
  const std::vector<Score> scores = simulate(scenario, {{"default", {}}, low_latency_style()});
  EXPECT_LE(scores[0].delay_ms, 45);
  EXPECT_LE(scores[0].jump_percent, 0.02);
  EXPECT_LE(scores[1].delay_ms, 28);
  EXPECT_LE(scores[1].jump_percent, 0.15);
  for (const Score& score : scores) {
    EXPECT_GT(score.frames, 599 * scenario.frames_per_second);
    EXPECT_LE(score.frozen_percent, 0.01);
    EXPECT_EQ(score.out_of_field_percent, 0);
    EXPECT_LE(score.worst_error_px, 20);
  }
}

TEST(Pong, MeetsItsTargets) {
  uint64_t seed = 100;
  for (const bool once_a_frame : {true, false}) {
    for (const double loss : {0.0, 0.02, 0.05}) {
      for (const double rate : {60, 144}) {
        expect_targets({.network = jittery_network(loss),
                        .frames_per_second = rate,
                        .reads_once_a_frame = once_a_frame,
                        .seed = ++seed});
      }
    }
  }
}

TEST(Pong, MeetsThemUnderDrift) {
  for (const double drift_ppm : {-200, 200})
    expect_targets({.network = jittery_network(0.05), .drift_ppm = drift_ppm});
}

TEST(Pong, LatestFreezesAndJumps) {
  // The drift takes the player's frames through every place between two ticks.
  const Score score = simulate({.drift_ppm = 200}, {strategy_styles()[0]})[0];
  EXPECT_NEAR(score.delay_ms, 24, 1);
  EXPECT_NEAR(score.frozen_percent, 22, 2);
  EXPECT_NEAR(score.jump_percent, 21, 2);
}

TEST(Pong, BurstsOfLossFreezeTheBallOnlyOnceProjectionEnds) {
  const std::vector<Score> scores = simulate(
      {.network = bursty_network()}, {{"default", {}}, {"longer", {.max_extrapolation = 500ms}}});
  EXPECT_LT(scores[0].frozen_percent, 1);
  EXPECT_LE(scores[1].frozen_percent, 0.01);
  EXPECT_EQ(scores[0].out_of_field_percent + scores[1].out_of_field_percent, 0);
}

TEST(Pong, IsSmoothWithoutAVelocityField) {
  const Score score =
      simulate({.network = jittery_network(0.05), .schema = pong_schema_without_rates()},
               {{"default", {}}})[0];
  EXPECT_LE(score.frozen_percent, 0.01);
  EXPECT_LE(score.jump_percent, 0.02);
  EXPECT_EQ(score.out_of_field_percent, 0);
}

TEST(Pong, HybridPutsTheOwnPaddleWhereTheInputsSay) {
  const std::vector<Score> scores =
      simulate({.network = jittery_network(0.02), .length = 1min}, strategy_styles());
  EXPECT_GT(scores[1].paddle_lag_px, 10);
  EXPECT_LT(scores[3].paddle_lag_px, 0.5);
}

}  // namespace
}  // namespace snaprelay::demo
