#include "link/pair.hpp"

namespace snaprelay::link {
namespace {

TEST(Resends, ALostFrameIsCountedAndNotRepeated) {
  Pair link;
  link.connect();
  link.play(20);
  link.down.lose = always;
  link.play(1);
  link.down.lose = nullptr;
  link.play(40);
  link.run(5s);
  EXPECT_EQ(link.down.frames.size(), 60U);
  EXPECT_EQ(link.tally(kDown).frames_lost, 1U);
  EXPECT_EQ(link.server().stats().resends, (std::array<uint64_t, 4>{}));
}

TEST(Resends, TheLastFrameIsSentAgainWithItsOwnTime) {
  Pair link;
  link.connect();
  link.play(20);
  link.down.lose = always;
  const Buffer last = link.play(1);
  link.down.lose = nullptr;
  link.run(1s);
  ASSERT_EQ(link.down.frames.size(), 21U);
  EXPECT_EQ(link.down.frames.back(), last);
  EXPECT_EQ(link.down.stamps[20] - link.down.stamps[19], kTick);
  EXPECT_EQ(link.resends(ResendReason::tail), 1U);
}

TEST(Resends, ALanesLastFrameIsSentAgainThoughOtherLanesGoOn) {
  Pair link;
  link.connect();
  link.play(20);
  link.down.lose = always;
  const Buffer last = link.play(3);
  link.down.lose = nullptr;
  for (int i = 0; i < 30; ++i, link.run(kTick)) link.send(kDown, as_bytes("good game"));
  EXPECT_EQ(std::ranges::count(link.down.frames, last), 1);
  EXPECT_EQ(link.resends(ResendReason::tail), 1U);
}

TEST(Resends, TheLastFrameIsSentAgainTwiceAtMostOrNever) {
  for (const bool enabled : {true, false}) {
    Pair link({.server = {.tail_resend = enabled}});
    link.connect();
    link.play(20);
    link.down.lose = always;
    link.play(1);
    link.run(10s);
    EXPECT_EQ(link.resends(ResendReason::tail), enabled ? 2U : 0U);
    EXPECT_EQ(link.tally(kDown).frames_lost, 1U);
  }
}

TEST(Resends, AFirstFrameOfFiftyFragmentsIsRepaired) {
  Pair link;
  link.connect();
  link.down.lose = by_chance(0.2);
  Random random(1);
  Buffer frame = sim::noise(60'000, random);
  for (uint8_t tick = 0; tick < 120; ++tick, link.run(kTick)) {
    frame[0] = tick;
    link.send(kDown, frame);
  }
  EXPECT_GT(link.resends(ResendReason::fragment), 0U);
  EXPECT_GT(link.down.frames.size(), 50U);
  EXPECT_LT(link.down.packets.back().size(), 100U);
}

TEST(Resends, LargeFramesThatKeepBeingLostStillGetThrough) {
  Pair link;
  link.connect();
  link.play(10);
  link.down.lose = by_chance(0.3);
  Random random(1);
  for (int tick = 0; tick < 100; ++tick, link.run(50ms)) {
    link.send(kDown, sim::noise(40'000, random));
  }
  EXPECT_GT(link.down.frames.size(), 10U + 5);
}

TEST(Resends, APeerThatLostItsReferencesGetsTheFullState) {
  Pair link;
  link.connect();
  link.play(20);
  link.hand_over(kUp);
  const Buffer last = link.play(10);
  EXPECT_EQ(link.resends(ResendReason::full_state), 1U);
  EXPECT_EQ(link.down.frames.back(), last);
  EXPECT_GT(link.reference_age(), 0U);
}

TEST(Resends, ASilentPeerGetsOnlyProbes) {
  Pair link;
  link.connect();
  link.play(20);
  link.kill(kUp);
  link.play(200);
  EXPECT_EQ(link.server().status(), Status::silent);
  link.down.packets.clear();
  link.play(625);
  EXPECT_LE(link.down.packets.size(), 11U);
  EXPECT_GE(link.tally(kDown).drops[DropReason::peer_silent], 625U);
}

TEST(Measurements, RoundTripLeavesTheAckWaitOutAtBothEnds) {
  Pair link;
  link.down.transit = 33ms;
  link.up.transit = 7ms;
  link.connect();
  link.play(200);
  EXPECT_NEAR(to_seconds(link.server().stats().rtt), 0.040, 0.0003);
  EXPECT_NEAR(to_seconds(link.client().stats().rtt), 0.040, 0.0003);
}

TEST(Measurements, AWaitInTheSocketIsInNeitherStampsNorRoundTrips) {
  Pair link;
  link.connect();
  link.play(20);
  for (const Duration wait : {40ms, 6000ms}) {
    const Instant sent_at = link.now();
    link.play(1);
    link.run(wait);
    link.server().send_frame(link.game.next_snapshot(), link.now(), sent_at + 5ms);
    link.run(1s);
    EXPECT_EQ(link.down.stamps.back() - link.down.stamps.end()[-2], 5ms);
  }

  link.up.lose = always;
  link.up.packets.clear();
  link.play(1);
  while (link.up.packets.empty()) link.run(100us);
  const Instant arrived_at = link.now() + link.up.transit;
  const Buffer ack = link.up.packets.front();
  link.run(60ms);
  link.tally(kDown).rtt = {};
  link.server().handle_packet(ack, link.now(), arrived_at);
  EXPECT_NEAR(to_seconds(link.tally(kDown).rtt), 0.020, 0.0005);
}

TEST(Measurements, LostFramesAreCountedExactlyThoughAcksAreLostToo) {
  for (const double chance : {0.05, 0.3}) {
    Pair link({.server = {.tail_resend = false}});
    link.connect();
    link.down.lose = by_chance(chance);
    link.up.lose = by_chance(chance, 2);
    link.play(2000);
    link.down.lose = link.up.lose = nullptr;
    link.play(100);
    EXPECT_EQ(link.tally(kDown).frames_lost, 2100 - link.down.frames.size());
  }
}

TEST(Acks, RideOnTrafficAndOtherwiseGoAloneInTime) {
  Pair link;
  link.connect();
  for (int i = 0; i < 100; ++i) link.send(kUp, link.play(1));
  EXPECT_LE(link.up.packets.size(), 102U);

  link.run(1s);
  link.up.packets.clear();
  link.send(kDown, Buffer{1});
  link.run(link.down.transit + 50ms);
  EXPECT_GE(link.up.packets.size(), 1U);
}

}  // namespace
}  // namespace snaprelay::link
