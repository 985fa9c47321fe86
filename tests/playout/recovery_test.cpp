#include "playout/match.hpp"

namespace snaprelay::playout {
namespace {

constexpr double kUsualDelayMs = 26 + kTickMs;

double delay_ms(const Picture& picture) { return picture.at_ms - picture.things.at(1) * kTickMs; }

TEST(Recovery, OneStallCostsNoDelayTwoSecondsLater) {
  for (const double stall_ms : {150, 500, 1000, 3000}) {
    // The backlog comes at once, or drains at twice the stream's rate.
    for (const double drain_ms : {0.0, stall_ms}) {
      SCOPED_TRACE(testing::Message() << stall_ms << " ms, drained in " << drain_ms);
      ScriptedMatch match;
      match.transit_ms = [&](double sent_ms) {
        const double left = 1 - (sent_ms - 3000) / (stall_ms + drain_ms);
        return 5 + 21 * match.random.unit() + (left > 0 && left <= 1 ? left * stall_ms : 0);
      };
      for (uint32_t n = 0; n < 800; ++n) match.send(n * kTickMs, n, walker(n));
      const double over_ms = 3000 + stall_ms + drain_ms;
      const std::vector<Picture> pictures = match.watch(1000, over_ms + 2000);
      EXPECT_GE(steps_of(pictures, 1, 60).least, 0);
      EXPECT_NEAR(delay_ms(pictures.back()), kUsualDelayMs, 20);
    }
  }
}

TEST(Recovery, NothingGlidesBackWhileTheLinkIsOut) {
  ScriptedMatch match;
  for (uint32_t n = 0; n < 400; ++n) match.send(n * kTickMs, n, walker(n), n >= 100 && n < 250);
  const std::vector<Picture> pictures = match.watch(1000, 5000);
  EXPECT_GE(steps_of(pictures, 1, 60).least, 0);
  EXPECT_NEAR(delay_ms(pictures.back()), kUsualDelayMs, 5);
}

TEST(Recovery, WhatAQuietServerSaidLastIsWhereThingsEnd) {
  ScriptedMatch match;
  match.link_is_heard = true;
  for (uint32_t n = 0; n <= 100; ++n) match.send(n * kTickMs, n, walker(n));
  EXPECT_EQ(match.watch(0, 2600).back().things.at(1), 100);
}

TEST(Recovery, AServerThatStallsAndLosesTheTimeIsWaitedFor) {
  ScriptedMatch match("u32 clock=60Hz");
  for (uint32_t n = 0; n < 300; ++n) match.send(n * kTickMs + (n >= 100 ? 300 : 0), n, walker(n));
  EXPECT_GE(steps_of(match.watch(1000, 3000), 1, 60).least, 0);
  expect_even(match.watch(3000, 5000), 60);
}

TEST(Recovery, ThePictureIsLiveSoonAfterAPauseThatOnlyOneClockCounts) {
  for (const double skipped_ms : {-5000, -400, 400, 5000}) {
    SCOPED_TRACE(skipped_ms);
    ScriptedMatch match;
    match.player_clock = [&](double now) { return now + (now > 8000 ? skipped_ms : 0); };
    for (uint32_t n = 0; n < 800; ++n) {
      match.send(n * kTickMs, n, walker(n), n * kTickMs > 2000 && n * kTickMs < 8000);
    }
    match.watch(0, 2000);
    match.now_ms = 8001;
    for (const Picture& picture : match.watch(8900, 10'000)) {
      ASSERT_NEAR(delay_ms(picture), kUsualDelayMs, 250) << picture.at_ms;
    }
    const std::vector<Picture> later = match.watch(10'500, 12'000);
    expect_even(later, 60);
    EXPECT_NEAR(delay_ms(later.back()), kUsualDelayMs, 5);
  }
}

TEST(Recovery, AStampThatStepsBackStartsThePictureAnew) {
  Screen screen({.hold = true});
  screen.playout.push(bytes_of(Units{{.x = 1}}), {5000ms, 1}, player_time(0));
  screen.draw(100);
  screen.playout.push(bytes_of(Units{{.x = 2}}), {4800ms, 2}, player_time(116));
  EXPECT_EQ(screen.unit(120).x, 2);
}

TEST(Repair, TheDelayCoversWhatItBringsUnlessThatIsRare) {
  for (const uint32_t every : {20, 400}) {
    ScriptedMatch match;
    match.transit_ms = [](double) { return 20; };
    for (uint32_t n = 0; n < 600; ++n)
      match.send(n * kTickMs, n, walker(n), false, n % every == 9 ? kTickMs : 0);
    const std::vector<Picture> pictures = match.watch(4000, 9900);
    EXPECT_NEAR(delay_ms(pictures.back()), 20 + (every == 20 ? 2 : 1) * kTickMs, 6);
    if (every != 20) continue;
    for (const Picture& picture : pictures) ASSERT_FALSE(picture.sample.starved);
    EXPECT_EQ(match.playout.stats().snapshots_too_late, 0U);
  }
}

TEST(Statistics, SayHowOftenAndHowFarProjectionWasWrong) {
  ScriptedMatch match("u32", "", {.fixed_delay = 20ms});
  match.transit_ms = [](double) { return 0; };
  // Two gaps of three ticks. It walks on through the first, and stops as the second begins.
  for (uint32_t n = 0; n < 100; ++n) {
    match.send(n * kTickMs, n, walker(std::min(n, 59U)), n % 30 < 3 && n > 3 && n < 90);
  }
  match.watch(0, 1600);
  const GuessStats& stats = match.playout.stats().projections;
  EXPECT_EQ(stats.checked, 2U);
  EXPECT_EQ(stats.wrong, 1U);
  EXPECT_NEAR(stats.distance_max, 2.6, 0.3);
}

}  // namespace
}  // namespace snaprelay::playout
