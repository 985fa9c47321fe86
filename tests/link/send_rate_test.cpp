#include "link/line_pair.hpp"

namespace snaprelay::link {
namespace {

TEST(SlowLine, FramesReturnWithinASecondOfAnOutage) {
  for (const Duration queue : {100ms, 300ms}) {
    LinePair link;
    link.down = {.bits_per_second = 384e3, .queue = queue};
    link.connect();
    // A twentieth of the state changes each tick, so an old reference is worth nothing.
    Buffer state(2100);
    link.on_tick = [&, at = size_t{0}]() mutable {
      for (int i = 0; i < 70; ++i) state[at++ % state.size()] = link.dice.next();
      link.send_numbered(state);
    };
    link.play(2s);
    ASSERT_GT(link.play(1s).delivered(), 0.98);
    link.down.down = link.up.down = true;
    link.play(2s);
    link.down.down = link.up.down = false;
    EXPECT_LT(milliseconds(link.play(2s).longest_gap), 1000) << milliseconds(queue);
    EXPECT_GT(link.play(1s).delivered(), 0.98);
  }
}

TEST(SlowLine, AStreamThatNeedsMoreFillsTheLineWithWholeFreshFrames) {
  for (const size_t frame_bytes : {900, 2500, 8000}) {
    for (const Duration queue : {60ms, 300ms, 2000ms}) {
      for (const Duration transit : {10ms, 80ms}) {
        for (const double loss : {0.0, 0.03}) {
          SCOPED_TRACE(testing::Message()
                       << frame_bytes << " B, queue " << milliseconds(queue) << ", transit "
                       << milliseconds(transit) << ", loss " << loss);
          LinePair link;
          link.down = {.transit = transit, .bits_per_second = 384e3, .queue = queue, .loss = loss};
          link.up.transit = transit;
          link.connect();
          link.send_noise_of(frame_bytes);
          link.play(5s);
          LinePair::Played played = link.play(5s);
          const Duration on_line = from_seconds(8.4 * static_cast<double>(frame_bytes) / 384e3);
          EXPECT_LE(played.offered_bits_per_second, 1.1 * 384e3);
          EXPECT_GE(played.frame_bits_per_second, (loss > 0 ? 0.6 : 0.85) * 384e3);
          EXPECT_LT(milliseconds(played.age(0.8) - transit - on_line), 100);
        }
      }
    }
  }
}

TEST(SlowLine, ARadiosUnevenSpacingDoesNotHideIt) {
  for (const size_t frame_bytes : {1000, 2500}) {
    LinePair link;
    link.down = {.bits_per_second = 384e3, .queue = 400ms, .jitter = 30ms, .reorders = false};
    link.up = {.jitter = 30ms, .reorders = false};
    link.connect();
    link.send_noise_of(frame_bytes);
    link.play(4s);
    LinePair::Played played = link.play(8s);
    EXPECT_LE(played.offered_bits_per_second, 1.1 * 384e3);
    EXPECT_GE(played.frame_bits_per_second, 0.8 * 384e3);
    EXPECT_LT(milliseconds(played.age(0.9)), 220);
  }
}

TEST(SlowLine, ATokenBucketsBurstsAreNotTakenForAFastLine) {
  for (const Duration credit : {30ms, 300ms}) {
    for (const Duration transit : {10ms, 80ms}) {
      SCOPED_TRACE(testing::Message() << milliseconds(credit) << ", " << milliseconds(transit));
      LinePair link;
      link.down = {.transit = transit, .bits_per_second = 384e3, .queue = 300ms, .credit = credit};
      link.up.transit = transit;
      link.connect();
      link.send_noise_of(2500);
      link.play(5s);
      LinePair::Played played = link.play(5s);
      EXPECT_LE(played.offered_bits_per_second, 1.1 * 384e3);
      EXPECT_GE(played.frame_bits_per_second, 0.85 * 384e3);
      EXPECT_LT(milliseconds(played.age(0.9) - transit), 150);
    }
  }
}

TEST(SlowLine, TheRateFollowsTheLineDownAndUp) {
  LinePair link;
  link.down.queue = 300ms;
  link.connect();
  link.send_noise_of(1100);
  for (const double rate : {400e3, 150e3, 300e3}) {
    link.down.bits_per_second = rate;
    link.play(3s);
    LinePair::Played played = link.play(3s);
    EXPECT_LE(played.offered_bits_per_second, 1.1 * rate);
    EXPECT_GE(played.frame_bits_per_second, 0.85 * rate);
    EXPECT_LT(milliseconds(played.age(0.9)), 180);
    EXPECT_NEAR(8 * static_cast<double>(link.server().stats().send_limit_bytes_per_second), rate,
                rate / 5);
  }
  link.down.bits_per_second = 5e6;
  link.play(2s);
  EXPECT_GT(link.play(3s).delivered(), 0.99);
  EXPECT_EQ(link.server().stats().send_limit_bytes_per_second, 0U);
}

TEST(SlowLine, AllFramesGoSoonAfterItIsFastAgain) {
  for (const size_t frame_bytes : {120, 1000}) {
    for (const Duration transit : {10ms, 200ms}) {
      // A route that grows under a limit adds a delay that looks like the line's queue.
      for (const Duration detour : {0ms, 12ms, 40ms}) {
        SCOPED_TRACE(testing::Message() << frame_bytes << " B, transit " << milliseconds(transit)
                                        << ", detour " << milliseconds(detour));
        LinePair link;
        link.down = {.transit = transit, .bits_per_second = 48e3, .queue = 400ms};
        link.up.transit = transit;
        link.connect();
        link.send_noise_of(frame_bytes);
        link.play(6s);
        ASSERT_GT(link.server().stats().send_limit_bytes_per_second, 0U);
        link.down = {.transit = transit + detour, .bits_per_second = 10e6};
        link.play(1500ms + 4 * transit);
        const uint64_t shed = link.shed();
        link.play(1s);
        EXPECT_EQ(link.shed(), shed);
      }
    }
  }
}

TEST(SlowLine, ALimitThatAcksAloneUseUpEndsOnAFastLine) {
  LinePair link;
  link.down = {.transit = 300ms, .bits_per_second = 32e3, .queue = 400ms};
  link.up.transit = 300ms;
  link.connect();
  link.send_noise_of(100);
  link.play(6s);
  ASSERT_GT(link.server().stats().send_limit_bytes_per_second, 0U);
  link.down = {.transit = 380ms};
  link.on_tick = [&] {
    link.send_numbered(sim::noise(100, link.dice));
    for (int i = 0; i < 4; ++i, link.run(4ms)) link.send(kUp, Buffer(12, 1));
  };
  link.play(3s);
  EXPECT_EQ(link.server().stats().send_limit_bytes_per_second, 0U);
}

TEST(SlowLine, ATickIsLeftOutWholeAndEachLanesLastFrameGoes) {
  LinePair link;
  link.down = {.bits_per_second = 384e3, .queue = 200ms};
  link.connect();
  link.on_tick = [&] {
    for (int piece = 0; piece < 3; ++piece) link.send_numbered(sim::noise(1000, link.dice));
  };
  link.play(3s);
  link.frames.clear();
  link.play(2s);
  std::map<uint32_t, int> pieces_by_tick;
  for (const Buffer& frame : link.frames) ++pieces_by_tick[Reader(frame).u32() / 3];
  pieces_by_tick.erase(pieces_by_tick.begin());
  pieces_by_tick.erase(std::prev(pieces_by_tick.end()));
  EXPECT_GT(pieces_by_tick.size(), 20U);
  for (const auto& [tick, pieces] : pieces_by_tick) EXPECT_EQ(pieces, 3) << "tick " << tick;

  link.frames.clear();
  link.send_numbered(Buffer(12, 'c'));
  link.play(1s);
  const Buffer last = sim::noise(1000, link.dice);
  link.send_numbered(last);
  link.run(1s);
  EXPECT_EQ(std::ranges::count(link.frames, 12U, &Buffer::size), 1);
  EXPECT_EQ(link.frames.back().back(), last.back());
}

TEST(SlowLine, OneLargeFrameCostsNoOtherItsPlace) {
  LinePair link;
  link.down = {.bits_per_second = 1e6, .queue = 2s};
  link.connect();
  link.send_noise_of(300);
  link.play(1s);
  link.send_numbered(sim::noise(60'000, link.dice));
  link.play(3s);
  EXPECT_EQ(link.shed(), 0U);
}

TEST(SlowLine, AProfileDoesNotDelayPlay) {
  for (const Duration transit : {5ms, 50ms}) {
    LinePair link;
    link.down = {.transit = transit, .bits_per_second = 384e3, .queue = 500ms};
    link.up.transit = transit;
    link.connect();
    link.send_noise_of(400);
    const Duration usual = link.play(1s).age(0.5);
    const auto profile = sim::Game::profile("large", 60);
    ASSERT_GT(profile->bytes().size(), 30'000U);
    link.update_server({.profile = profile});
    LinePair::Played played = link.play(5s);
    EXPECT_TRUE(link.client().profile());
    EXPECT_GT(played.delivered(), 0.99);
    EXPECT_LT(milliseconds(played.age(0.99) - usual), 2 * milliseconds(kTick));
  }
}

TEST(FastLine, LossJitterAndLongerRoutesAreNotTakenForCongestion) {
  for (const double loss : {0.0, 0.05, 0.3}) {
    for (const Duration jitter : {0ms, 20ms, 150ms}) {
      for (const bool reorders : {false, true}) {
        LinePair link;
        link.connect();
        link.send_noise_of(200);
        link.play(2s);
        link.down =
            link.up = {.transit = 120ms, .loss = loss, .jitter = jitter, .reorders = reorders};
        link.play(20s);
        // All three at their worst, and at once, look like a full queue until it is left to drain.
        const bool worst = loss > 0.2 && jitter > 100ms;
        EXPECT_LE(link.shed(), worst ? 40U : 0U)
            << "loss " << loss << ", jitter " << milliseconds(jitter) << ", reorders " << reorders;
      }
    }
  }
}

TEST(FastLine, ALongerRouteThatLosesLargePacketsIsNotTakenForCongestion) {
  LinePair link;
  link.connect();
  link.on_tick = [&] {
    if (link.dice.chance(0.3)) link.send_numbered(sim::noise(20, link.dice));
    if (link.dice.chance(0.1)) link.send_numbered(sim::noise(600, link.dice));
  };
  for (const Duration transit : {20ms, 120ms, 220ms, 320ms}) {
    link.down.transit = transit;
    link.down.mtu = 1472;
    link.play(4s);
    link.down.mtu = 400;
    link.play(2s);
  }
  EXPECT_EQ(link.shed(), 0U);
}

// The peer would take a stamp that lags for a queue on its own way out.
TEST(FastLine, AFrameThatWaitedStatesItsAgeToAPeerOfVersion2) {
  constexpr uint8_t kGeneralBit = 0x40;
  for (const uint8_t version : {1, 2}) {
    Pair link({.client = {.max_version = version}});
    link.connect();
    link.play(10);
    link.run(100ms - kTick);
    link.send(kDown, link.game.next_snapshot(), 60ms);
    EXPECT_EQ((link.down.packets.back()[0] & kGeneralBit) != 0, version == 2);
    link.run(kTick);
    EXPECT_NEAR(milliseconds(link.down.stamps.at(10) - link.down.stamps.at(9)), 40, 0.5);
  }
}

TEST(FastLine, AFullUplinkAndLostAcksCostNoFrameDownwards) {
  LinePair link;
  link.connect();
  link.up = {.bits_per_second = 200e3, .queue = 500ms};
  link.on_tick = [&] {
    link.send_numbered(sim::noise(600, link.dice));
    link.send(kUp, sim::noise(600, link.dice));
  };
  link.play(6s);
  link.up.down = true;
  link.play(2s);
  EXPECT_GT(link.tally(kUp).drops[DropReason::congestion], 0U);
  EXPECT_EQ(link.shed(), 0U);
}

}  // namespace
}  // namespace snaprelay::link
