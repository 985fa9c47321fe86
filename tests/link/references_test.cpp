#include "link/pair.hpp"

namespace snaprelay::link {
namespace {

TEST(References, FollowTheDesignsTimelineTickForTick) {
  Pair link({.server = {.late = Late::drop, .tail_resend = false}});
  link.connect();
  // From the tick in which a packet is sent to the tick in which it arrives; the rest are lost.
  const std::map<int, int> frames = {{0, 3}, {1, 6},  {2, 5},  {4, 7},  {5, 8},
                                     {6, 9}, {7, 10}, {8, 11}, {9, 12}, {10, 13}};
  const std::map<int, int> acks = {{3, 6}, {5, 8}, {8, 10}, {9, 11}, {10, 12}, {11, 13}};
  const Instant start = link.now();
  const auto tick_now = [&] { return static_cast<int>((link.now() - start) / kTick); };
  link.path = [&](Direction direction, Bytes packet) {
    const auto& plan = direction == kDown ? frames : acks;
    if (!plan.contains(tick_now())) return;
    link.arrive(direction, packet, start + plan.at(tick_now()) * kTick - link.now());
  };
  std::vector<Buffer> sent;
  std::map<int, int> shown;
  link.on_frame = [&](Direction, const Frame& frame) {
    const auto same = [&](const Buffer& other) { return std::ranges::equal(other, frame.bytes); };
    shown[tick_now()] = static_cast<int>(std::ranges::find_if(sent, same) - sent.begin());
  };

  std::vector<int> references;
  for (int tick = 0; tick <= 13; ++tick) {
    link.run(tick == 0 ? 0ms : kTick);
    link.send(kDown, sent.emplace_back(link.game.next_snapshot()));
    const auto age = static_cast<int>(link.reference_age());
    references.push_back(age == 0 ? -1 : tick - age);
  }

  EXPECT_EQ(references, (std::vector{-1, -1, -1, -1, -1, -1, 0, 0, 2, 2, 5, 6, 7, 8}));
  EXPECT_EQ(shown,
            (std::map<int, int>{
                {3, 0}, {5, 2}, {7, 4}, {8, 5}, {9, 6}, {10, 7}, {11, 8}, {12, 9}, {13, 10}}));
  EXPECT_EQ(link.client_drops(DropReason::late), 1U);
}

TEST(References, AServerKeepsFewStatesOfTinyInputsFromAfar) {
  sim::World world;
  world.set_transit(50ms);
  world.on_frame = [](Direction, const Frame&) {};
  world.run(1s);
  const size_t idle_bytes = world.end(kDown)->memory_bytes();
  for (uint8_t tick = 0; tick < 240; ++tick) {
    world.send(Direction::to_server, Buffer{7, 0, 0, 0, tick, 0, 0, 0, 1, 0, 0, 0});
    world.run(16ms);
  }
  EXPECT_LT(world.tally(Direction::to_server).reference_age_frames, 14U);
  EXPECT_GT(world.tally(Direction::to_server).reference_age_frames, 0U);
  // Keeping every one would take some 14 states of 7 KiB.
  EXPECT_LT(world.end(kDown)->memory_bytes() - idle_bytes, 56U << 10);
}

TEST(References, LostAcksLeaveTheOlderReferenceInUse) {
  Pair link;
  link.connect();
  link.play(30);
  const uint32_t usual_age = link.reference_age();
  link.up.lose = always;
  const Buffer last = link.play(100);
  EXPECT_GE(link.reference_age(), 100U);
  EXPECT_EQ(link.down.frames.back(), last);
  link.up.lose = nullptr;
  link.play(30);
  EXPECT_LE(link.reference_age(), usual_age + 1);
  EXPECT_EQ(link.down.frames.size(), 160U);
  EXPECT_EQ(link.tally(kDown).frames_lost, 0U);
}

TEST(References, AnOvertakenFrameIsHandedOnByDefault) {
  Pair link;
  link.connect();
  link.play(30);
  link.down.transit = 70ms;
  const Buffer slow = link.play(1);
  link.down.transit = 10ms;
  link.play(10);
  EXPECT_EQ(std::ranges::count(link.down.frames, slow), 1);
  EXPECT_NE(link.down.frames[30], slow);
}

TEST(References, ASmallBudgetStillMovesOnWithALongRoundTrip) {
  constexpr size_t kLimitBytes = 64 << 10;
  Pair link({.server = {.reference_limit_bytes = kLimitBytes}});
  link.down.transit = link.up.transit = 500ms;
  link.connect();
  const size_t idle_bytes = link.client().memory_bytes();
  for (int i = 0; i < 600; ++i) {
    link.play(1);
    ASSERT_LE(link.client().memory_bytes(), idle_bytes + kLimitBytes + 4096);
  }
  EXPECT_GT(link.reference_age(), 0U);
  EXPECT_LT(link.reference_age(), 200U);
  EXPECT_EQ(link.client_drops(DropReason::no_reference), 0U);
}

TEST(References, PingsBetweenSnapshotsDoNotDisplaceThem) {
  const auto bytes_with = [](bool pings) {
    Pair link;
    link.connect();
    for (uint8_t i = 0; i < 200; ++i) {
      if (pings) link.send(kDown, Buffer{'p', i});
      link.play(1);
    }
    return link.server().stats().wire_bytes_sent;
  };
  EXPECT_LT(bytes_with(true), bytes_with(false) + 200 * 20);
}

TEST(References, OutliveTheWrapOfPacketNumbers) {
  Pair link;
  link.game = sim::Game(1, 1);
  link.connect();
  for (int i = 0; i < 70'000; ++i) {
    const Buffer frame = link.game.next_snapshot();
    link.send(kDown, frame);
    link.send(kUp, frame);
    link.run(1ms);
  }
  link.run(kTick);
  EXPECT_EQ(link.down.frames.size(), 70'000U);
  EXPECT_TRUE(link.up.frames == link.down.frames);
  EXPECT_EQ(link.client().generation(), 1U);
}

TEST(References, SurviveAGapLongerThanTheShortPacketNumber) {
  Pair link;
  link.game = sim::Game(1, 1);
  link.connect();
  link.up.lose = always;
  for (int i = 0; i < 10'000; ++i, link.run(100us)) link.send(kUp, link.game.next_snapshot());
  link.up.lose = nullptr;
  const Buffer last = link.play(1, kUp);
  ASSERT_EQ(link.up.frames.size(), 1U);
  EXPECT_EQ(link.up.frames[0], last);
}

TEST(Profiles, ReachTheClientThroughLossWhileFramesFlow) {
  const auto profile = sim::Game::profile("large", 60);
  ASSERT_GT(profile->bytes().size(), 10'000U);
  Pair link({.server = {.profile = profile}});
  link.connect();
  link.down.lose = by_chance(0.3);
  link.up.lose = by_chance(0.3, 2);
  const auto next = sim::Game::profile("changed", 60);
  link.update_server({.profile = next});
  link.play(300);
  ASSERT_TRUE(link.client().profile());
  EXPECT_EQ(link.client().profile()->hash(), next->hash());
  EXPECT_GT(link.down.frames.size(), 180U);
  EXPECT_EQ(link.client_drops(DropReason::no_reference), 0U);
}

TEST(Profiles, ChangeAndGoWithoutLosingAFrame) {
  Pair link({.server = {.profile = sim::Game::profile("one")}});
  link.down.transit = link.up.transit = 80ms;
  link.connect();
  for (const auto& profile : {sim::Game::profile("two"), {}, sim::Game::profile("three")}) {
    link.update_server({.profile = profile});
    for (int i = 0; i < 30; ++i) link.send(kUp, link.play(1));
  }
  link.run(1s);
  EXPECT_EQ(link.down.frames.size(), 90U);
  EXPECT_EQ(link.up.frames, link.down.frames);
}

TEST(Profiles, AFrameThatMissesTheSchemaArrivesAndIsCounted) {
  Pair link({.server = {.profile = sim::Game::profile("one")}});
  link.connect();
  link.play(5);
  link.send(kDown, Buffer(7, 1));
  link.run(kTick);
  EXPECT_EQ(link.down.frames.back(), Buffer(7, 1));
  EXPECT_EQ(link.tally(kDown).schema_misses, 1U);
}

}  // namespace
}  // namespace snaprelay::link
