#include "playout/arena.hpp"

namespace snaprelay::playout {
namespace {

/// The slowest transit and one tick.
constexpr double kSettledDelayMs = 26 + 1000.0 / 60;

TEST(PlayoutClock, SettlesOneTickBehindTheSlowestTransitAndRunsEvenly) {
  Stream stream;
  stream.run(3000);
  const Stream::Span span = stream.run(10'000);
  EXPECT_NEAR(span.delay_ms, kSettledDelayMs, 3);
  EXPECT_GT(span.least_speed, 0.98);
  EXPECT_LT(span.most_speed, 1.02);
  EXPECT_LE(span.starved, 2U);
}

TEST(PlayoutClock, AFixedDelayCountsFromTheFastestTransit) {
  Stream stream({.fixed_delay = 50ms});
  EXPECT_NEAR(stream.run(5000).delay_ms, 55, 1);
}

TEST(PlayoutClock, FollowsDriftEitherWay) {
  for (const double pace : {0.998, 1.002}) {
    Stream stream;
    stream.pace = pace;
    EXPECT_NEAR(stream.run(60'000).delay_ms, kSettledDelayMs, 10);
  }
}

TEST(PlayoutClock, SlewsToALongerRouteAndBack) {
  Stream stream;
  stream.run(5000);
  stream.transit_ms += 80;
  EXPECT_GT(stream.run(2500).least_speed, 0.7);
  EXPECT_NEAR(stream.run(10).delay_ms, kSettledDelayMs + 80, 4);
  stream.transit_ms -= 80;
  EXPECT_LT(stream.run(2500).most_speed, 1.26);
  EXPECT_NEAR(stream.run(10).delay_ms, kSettledDelayMs, 4);
}

TEST(PlayoutClock, NeverRunsBackwardsWhateverTheNetworkDoes) {
  Stream stream;
  for (const double transit_ms : {5, 2000, 5, 400, 0, 900}) {
    stream.transit_ms = transit_ms;
    EXPECT_GE(stream.run(3000).least_speed, 0);
  }
  const Duration shown = stream.screen.last.time;
  stream.screen.draw(stream.now_ms - 500);
  EXPECT_EQ(stream.screen.last.time, shown);
}

TEST(PlayoutClock, AServerPauseCostsNoDelayAfterwards) {
  Stream stream;
  stream.run(5000);
  stream.paused = true;
  EXPECT_GT(stream.run(20'000).starved, 1900U);
  stream.paused = false;
  stream.run(200);
  const Stream::Span span = stream.run(1000);
  EXPECT_NEAR(span.delay_ms, kSettledDelayMs, 4);
  EXPECT_LE(span.starved, 2U);
  EXPECT_NEAR(stream.screen.unit(stream.now_ms).x, stream.now_ms - span.delay_ms, 1);
}

TEST(PlayoutClock, AUnitThatMovesAfterAPauseDoesNotLeapOrOvershoot) {
  Screen screen({});
  float last_x = 0;
  for (int now = 0; now < 4000; now += 5) {
    const bool quiet = now > 1000 && now < 3000;
    if (now % 20 == 0 && !quiet)
      screen.arrive(now, {{.x = std::min(now, 500) + std::max(now - 2980, 0) * 1.0F}});
    const float x = screen.unit(now).x;
    EXPECT_TRUE(now < 100 || (x >= last_x && x < last_x + 7.5)) << x << " at " << now;
    last_x = x;
  }
}

TEST(PlayoutClock, FollowsTheTickRate) {
  Stream stream;
  stream.run(3000);
  for (const double tick_ms : {50.0, 1000.0 / 128}) {
    stream.tick_ms = tick_ms;
    stream.run(3000);
    const Stream::Span span = stream.run(2000);
    EXPECT_NEAR(span.delay_ms, 26 + tick_ms, 4);
    EXPECT_LE(span.starved, 2U);
  }
}

TEST(PlayoutClock, SlewsToNewSettings) {
  Stream stream;
  stream.run(3000);
  stream.screen.playout.update(low_latency_settings());
  const Stream::Span span = stream.run(3000);
  EXPECT_NEAR(span.delay_ms, 26, 3);
  EXPECT_LT(span.most_speed, 1.06);
}

TEST(PlayoutClock, ARestartKeepsThePictureUntilTheNewServerSpeaks) {
  Screen screen({.hold = true});
  screen.arrive(5000, {{.x = 1}});
  screen.playout.restart();
  EXPECT_EQ(screen.unit(6000).x, 1);
  screen.arrive(0, {{.x = 2}}, 6010);
  EXPECT_EQ(screen.unit(6020).x, 2);
}

}  // namespace
}  // namespace snaprelay::playout
