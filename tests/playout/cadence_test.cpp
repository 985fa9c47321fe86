#include "playout/match.hpp"

namespace snaprelay::playout {
namespace {

const std::string kClock = "u32 clock=60Hz";

TEST(GameClock, ASampleSaysWhichTickItShows) {
  ScriptedMatch match(kClock);
  for (uint32_t n = 0; n < 300; ++n) {
    match.send(n * kTickMs + 8 * match.random.unit(), 1000 + n, walker(n), n % 17 == 5);
  }
  const std::vector<Picture> pictures = match.watch(1000, 4900);
  for (const Picture& picture : pictures) {
    ASSERT_NEAR(picture.sample.tick.value(), 1000 + picture.things.at(1), 0.02);
  }
  expect_even(pictures, 60);
}

TEST(GameClock, WithoutTheHintThereIsNoTick) {
  ScriptedMatch match;
  match.send(0, 7, walker(0));
  EXPECT_FALSE(match.watch(0, 50).back().sample.tick);
}

TEST(GameClock, WrapsAround) {
  for (const auto& [type, end] :
       {std::pair{kClock, 4294967296.0}, {kClock + " wrap=1000", 1000.0}}) {
    ScriptedMatch match(type);
    for (uint32_t n = 0; n < 300; ++n) {
      const auto tick = static_cast<uint32_t>(std::fmod(end - 150 + n, end));
      match.send(n * kTickMs, tick, walker(n), n == 150);
    }
    const std::vector<Picture> pictures = match.watch(1000, 4900);
    expect_even(pictures, 60);
    for (const Picture& picture : pictures) {
      ASSERT_LT(picture.sample.tick.value(), end);
      ASSERT_NEAR(std::remainder(*picture.sample.tick + 150 - picture.things.at(1), end), 0, 0.02);
    }
  }
}

TEST(GameClock, StartsAnewWithAMapAndNothingSlidesThere) {
  for (const uint32_t first_tick : {0U, 900'000U}) {
    ScriptedMatch match(kClock);
    for (uint32_t n = 0; n < 150; ++n) match.send(n * kTickMs, 5000 + n, walker(n));
    for (uint32_t n = 0; n < 150; ++n)
      match.send((150 + n) * kTickMs, first_tick + n, walker(155 + n));
    for (const Picture& picture : match.watch(1000, 2600)) {
      EXPECT_TRUE(picture.things.at(1) <= 150.1 || picture.things.at(1) >= 155);
    }
    const std::vector<Picture> after = match.watch(2600, 4900);
    expect_even(after, 60);
    EXPECT_NEAR(after.back().sample.tick.value(), first_tick + 140.5, 2);
  }
}

TEST(GameClock, FollowsAServerThatRunsSlowAndRecovers) {
  for (const double speed : {0.5, 0.9}) {
    ScriptedMatch match(kClock);
    double at_ms = 0;
    for (uint32_t n = 0; at_ms < 15'000; ++n) {
      match.send(at_ms + 4 * match.random.unit(), n, walker(n));
      at_ms += kTickMs / (at_ms > 2000 && at_ms < 9000 ? speed : 1);
    }
    EXPECT_GE(steps_of(match.watch(1000, 5000), 1, 60).least, 0);
    expect_even(match.watch(5000, 9000), 60 * speed);
    EXPECT_LT(match.playout.delay(), ms(25 + kTickMs / speed));
    expect_even(match.watch(11'000, 14'900), 60);
  }
}

TEST(GameClock, AGameThatIsPausedStillShowsWhatChanges) {
  ScriptedMatch match(kClock);
  for (uint32_t n = 0; n < 400; ++n) {
    const uint32_t tick = n < 100 ? n : n < 200 ? 100 : n - 99;
    match.send(n * kTickMs, tick, {{1, static_cast<float>(tick)}, {2, n < 150 ? 0.0F : 7.0F}});
  }
  EXPECT_EQ(match.watch(0, 3200).back().things.at(2), 7);
  expect_even(match.watch(4500, 6500), 60);
}

TEST(Cadence, SnapshotsThatLeaveTogetherKeepTheirOrderAndTheirPace) {
  for (const std::string& type : {kClock, std::string("u32")}) {
    for (const uint32_t together : {2, 3}) {
      SCOPED_TRACE(type + ", " + std::to_string(together));
      ScriptedMatch match(type);
      for (uint32_t n = 0; n < 600; ++n) {
        const uint32_t last = n - n % together + together - 1;
        match.send(last * kTickMs, n, walker(n), n % 23 == 7);
      }
      EXPECT_GE(steps_of(match.watch(500, 2000), 1, 60).least, 0);
      expect_even(match.watch(2000, 9900), 60);
    }
  }
}

TEST(Cadence, AServerWhoseFramesDoNotMatchItsTicksIsEvenedOut) {
  for (const double frame_ms : {10.0, 1000.0 / 45, 1000.0 / 144}) {
    SCOPED_TRACE(frame_ms);
    ScriptedMatch match;
    for (uint32_t n = 0; n < 600; ++n) {
      match.send(std::ceil(n * kTickMs / frame_ms) * frame_ms, n, walker(n), n % 23 == 7);
    }
    expect_even(match.watch(2000, 9900), 60);
  }
}

TEST(Cadence, FramesThatARelayLeftOutAreNotTakenForLateOnes) {
  ScriptedMatch match;
  for (uint32_t n = 0; n < 600; ++n) {
    if (n % 4 != 0) match.send(n * kTickMs, n, walker(n));
  }
  expect_even(match.watch(2000, 9900), 60);
}

TEST(Cadence, AnySteadyRateIsSmooth) {
  for (const double hz : {1, 2, 5, 10, 20, 30, 128, 240, 500, 1000}) {
    for (const Strategy strategy : {Strategy::interpolate, Strategy::extrapolate}) {
      for (const std::string& type :
           {"u32 clock=" + std::to_string(hz) + "Hz", std::string("u32")}) {
        SCOPED_TRACE(type + " at " + std::to_string(hz));
        ScriptedMatch match(type, "", {.strategy = strategy});
        const double end_ms = 2000 + 12'000 / hz;
        for (uint32_t n = 0; n < end_ms * hz / 1000 + 1; ++n) {
          match.send(n * 1000 / hz, n, walker(n * 60 / hz));
        }
        expect_even(match.watch(1000 + 3000 / hz, end_ms), 60, 0.25);
      }
    }
  }
}

}  // namespace
}  // namespace snaprelay::playout
