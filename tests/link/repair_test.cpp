#include <algorithm>
#include <numeric>
#include <set>

#include "base/token_bucket.hpp"
#include "link/line_pair.hpp"

namespace snaprelay::link {
namespace {

sim::Setup with_repair(Settings server = {}) {
  server.repair = Repair::automatic;
  return {.server = server};
}

/// A link with a round trip of about six ticks. It notes how each frame came.
struct RepairPair : Pair {
  struct Came {
    Frame frame;
    Instant at;
  };

  explicit RepairPair(sim::Setup setup = with_repair()) : Pair(std::move(setup)) {
    down.transit = up.transit = 45ms;
    on_frame = [this, record = on_frame](Direction direction, const Frame& frame) {
      record(direction, frame);
      if (direction == kDown) came.push_back({frame, now()});
    };
    connect();
  }

  /// Sends snapshots, and loses the packets of the ticks whose mark is an x.
  void script(std::string_view ticks, Direction direction = kDown) {
    Way& way = direction == kDown ? down : up;
    for (const char mark : ticks) {
      way.lose = mark == 'x' ? always : nullptr;
      // The noise keeps every frame costly enough to be worth chaining.
      Buffer& frame = sent.emplace_back(game.next_snapshot());
      Writer(frame).raw(sim::noise(20, dice));
      send(direction, frame);
      run(kTick);
    }
    way.lose = nullptr;
  }
  /// Shows both ends a path with that pattern of loss, and forgets the frames.
  void warm_up(std::string_view pattern, Direction direction = kDown) {
    for (int i = 0; i < 6; ++i) script(pattern, direction);
    script("............", direction);
    run(down.transit - kTick + 1ms);
    came.clear();
    sent.clear();
    down = {.transit = down.transit};
    up = {.transit = up.transit};
  }

  Random dice{1};
  std::vector<Came> came;
  std::vector<Buffer> sent;
};

constexpr std::string_view kScattered = ".........x..........";
constexpr std::string_view kBursty = ".............xxx..............";
constexpr std::string_view kLongCalm = "........................................";

TEST(Repair, ALostFrameComesWithTheNextPacketFirstAndWithItsOwnStamp) {
  for (const sim::Setup& setup : {with_repair(), with_repair().encrypt()}) {
    RepairPair link(setup);
    link.warm_up(kScattered);
    const uint64_t repaired = link.server().stats().frames_repaired;
    link.script("..x..");
    link.run(2s);
    ASSERT_EQ(link.down.frames, link.sent);
    for (size_t i = 0; i < 5; ++i) EXPECT_EQ(link.came[i].frame.rebuilt, i == 2);
    EXPECT_EQ(link.came[2].at, link.came[3].at);
    EXPECT_EQ(link.down.stamps[2] - link.down.stamps[1], kTick);
    EXPECT_EQ(link.server().stats().frames_repaired, repaired + 1);
    EXPECT_EQ(link.server().stats().frames_lost, 0U);
  }
}

TEST(Repair, TheClientRepairsItsInputsToo) {
  RepairPair link;
  link.warm_up(kScattered, kUp);
  link.script("..x.x..", kUp);
  link.run(100ms);
  ASSERT_EQ(link.up.frames, link.sent);
  for (size_t i = 1; i < 7; ++i) EXPECT_EQ(link.up.stamps[i] - link.up.stamps[i - 1], kTick);
}

TEST(Repair, AChainedFrameWaitsOnlyUntilTheOneBeforeIsRebuilt) {
  RepairPair link;
  link.warm_up(kScattered);
  link.script(".xx...");
  EXPECT_EQ(link.reference_age(), 1U);
  link.run(100ms);
  ASSERT_EQ(link.down.frames, link.sent);
  EXPECT_TRUE(link.came[3].frame.waited);
  EXPECT_FALSE(link.came[3].frame.rebuilt);
  EXPECT_EQ(link.came[1].at, link.came[0].at + 4 * kTick);
  EXPECT_FALSE(link.came[5].frame.waited);
}

TEST(Repair, BurstsEndChainingSoThatNoFrameWaitsAndCalmBringsItBack) {
  RepairPair link;
  link.warm_up(kBursty);
  link.script(".xxx................");
  EXPECT_GT(link.reference_age(), 5U);
  link.run(100ms);
  ASSERT_EQ(link.came.size(), 20U);
  EXPECT_EQ(link.down.frames[1], link.sent[4]);
  EXPECT_EQ(link.came[1].at, link.came[0].at + 4 * kTick);

  link.script(std::string(2000, '.'));
  EXPECT_EQ(link.reference_age(), 1U);
}

TEST(Repair, WhatAnAckShowsMissingGoesInTheNextPacket) {
  RepairPair link;
  Random random(1);
  const auto send_noise = [&](int ticks) {
    for (int i = 0; i < ticks; ++i, link.run(kTick)) link.send(kDown, sim::noise(100, random));
  };
  // After so long without loss, rows ahead of time are rare.
  send_noise(3000);
  link.run(100ms);
  link.came.clear();
  link.down.lose = always;
  send_noise(1);
  link.down.lose = nullptr;
  send_noise(12);
  const auto rebuilt =
      std::ranges::find_if(link.came, [](const auto& came) { return came.frame.rebuilt; });
  ASSERT_NE(rebuilt, link.came.end());
  EXPECT_LE(rebuilt->at - link.came[0].at, 7 * kTick);
}

TEST(Repair, TheLastFramesRowGoesAloneLongBeforeATailResend) {
  RepairPair link;
  link.warm_up(kScattered);
  link.script("....x");
  link.run(link.down.transit + kTick);
  EXPECT_EQ(link.down.frames, link.sent);
  link.run(2s);
  EXPECT_EQ(link.resends(ResendReason::tail), 0U);
}

TEST(Repair, AnOutageTakesTheLaneBackToItsRootAndFramesFlowAtOnceAfterIt) {
  RepairPair link;
  link.warm_up(kLongCalm);
  link.script(std::string(70, 'x'));
  EXPECT_GT(link.reference_age(), 70U);
  link.script(".");
  link.run(link.down.transit);
  EXPECT_EQ(std::ranges::count(link.down.frames, link.sent.back()), 1);
  EXPECT_EQ(link.resends(ResendReason::full_state), 0U);
}

TEST(Repair, UnderLateDropNoFrameIsHandedOnOutOfOrderOrResent) {
  const auto repair_bytes = [](Late late) {
    RepairPair link(with_repair({.late = late}));
    link.warm_up(kBursty);
    EXPECT_EQ(link.client_drops(DropReason::late) > 0, late == Late::drop);
    link.script(kBursty);
    link.run(100ms);
    EXPECT_EQ(std::ranges::is_sorted(link.down.stamps), late == Late::drop);
    return link.server().stats().repair_bytes_sent;
  };
  EXPECT_LT(repair_bytes(Late::drop), repair_bytes(Late::deliver));
}

TEST(Repair, FragmentsAndSeveralLanesAreRebuiltWithinTheMtu) {
  for (const size_t mtu : {kMinMtu, kBaseMtu}) {
    RepairPair link(with_repair({.mtu = mtu}).encrypt());
    link.down.lose = by_chance(0.05);
    link.up.lose = by_chance(0.05, 2);
    Random random(1);
    std::multiset<Buffer> sent;
    for (uint8_t tick = 0; tick < 200; ++tick) {
      link.send(kDown, *sent.insert(sim::noise(4 * mtu, random)));
      link.send(kDown, *sent.insert(Buffer{tick}));
      sent.insert(link.play(1));
    }
    link.run(2s);
    EXPECT_TRUE(std::multiset(link.down.frames.begin(), link.down.frames.end()) == sent);
    for (const Buffer& packet : link.down.packets) ASSERT_LE(packet.size(), mtu);
  }
}

TEST(Repair, AddsNothingToALineThatIsFullOrThatItWouldFill) {
  // The frames alone take 170 kbit/s.
  for (const double bits_per_second : {130e3, 200e3, 280e3}) {
    const auto play = [&](sim::Setup setup) {
      LinePair link(std::move(setup));
      link.down = {.bits_per_second = bits_per_second, .queue = 200ms, .loss = 0.03};
      link.connect();
      link.send_noise_of(300);
      link.play(5s);
      return link.play(60s);
    };
    LinePair::Played off = play({});
    LinePair::Played on = play(with_repair());
    SCOPED_TRACE(bits_per_second);
    EXPECT_LE(on.offered_bits_per_second, 1.05 * bits_per_second);
    EXPECT_GE(on.delivered(), off.delivered() - 0.01);
    EXPECT_LE(milliseconds(on.age(0.9)), milliseconds(off.age(0.9) + kTick));
  }
}

TEST(Repair, RowsThatNoChainPaysForDoNotFillACleanNarrowLine) {
  LinePair link(with_repair());
  link.down = {.transit = 50ms, .bits_per_second = 230e3, .queue = 1s};
  link.connect();
  link.send_noise_of(300);
  EXPECT_LT(milliseconds(link.play(3s).age(1) - link.down.transit), 2 * milliseconds(kTick));
}

TEST(Repair, RowsGiveWayToAPolicerAndNotToHeavyRandomLoss) {
  const auto delivered = [](bool policed) {
    RepairPair link;
    // The frames take 80% of what the policer lets through.
    TokenBucket policer(24'500, 3000);
    const auto police = [&](Bytes packet) {
      return !policer.take(link.now(), static_cast<double>(packet.size()));
    };
    link.down.lose = policed ? police : by_chance(0.33);
    Random random(1);
    for (int i = 0; i < 4000; ++i, link.run(kTick)) link.send(kDown, sim::noise(300, random));
    return static_cast<double>(link.down.frames.size()) / 4000;
  };
  EXPECT_GT(delivered(true), 0.97);
  EXPECT_GT(delivered(false), 0.95);
}

TEST(Repair, AnOldPeerGetsNone) {
  sim::Setup setup = with_repair();
  setup.client.max_version = 1;
  RepairPair link(setup);
  link.script("....x.....");
  link.run(2s);
  EXPECT_EQ(link.down.frames.size(), 9U);
  EXPECT_FALSE(link.server().stats().repairing);
  EXPECT_EQ(link.server().stats().repair_bytes_sent, 0U);
}

TEST(Repair, AReloadTurnsItOnAndOffAtBothEndsAndLosesNothing) {
  RepairPair link(sim::Setup{});
  for (const Repair repair : {Repair::automatic, Repair::off, Repair::automatic}) {
    link.update_server({.repair = repair});
    link.script(kLongCalm);
    EXPECT_EQ(link.client().stats().repairing, repair == Repair::automatic);
    EXPECT_EQ(link.reference_age() == 1, repair == Repair::automatic);
  }
  link.run(100ms);
  EXPECT_EQ(link.down.frames, link.sent);
}

TEST(Repair, GoesOnAfterEitherEndIsHandedOverAndRepeatsNoFrame) {
  for (const Direction side : {kDown, kUp}) {
    RepairPair link(with_repair().encrypt());
    link.warm_up(kScattered);
    link.script(kScattered);
    link.hand_over(side);
    link.script(kLongCalm);
    link.script(kScattered);
    link.run(1s);
    const std::set<Buffer> distinct(link.down.frames.begin(), link.down.frames.end());
    EXPECT_EQ(distinct.size(), link.down.frames.size());
    EXPECT_TRUE(std::equal(link.sent.end() - 40, link.sent.end(), link.down.frames.end() - 40));
  }
}

}  // namespace
}  // namespace snaprelay::link
