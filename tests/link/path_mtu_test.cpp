#include "link/line_pair.hpp"

namespace snaprelay::link {
namespace {

sim::Setup automatic() { return {{.mtu = kAutoMtu}, {.mtu = kAutoMtu}}; }

TEST(PathMtu, ABlackHoleIsMeasuredWithinThreeSeconds) {
  for (const size_t passing : {300, 548, 1072, 1199, 1372}) {
    for (const size_t frame_bytes : {1400, 3000}) {
      for (const Duration transit : {5ms, 60ms}) {
        SCOPED_TRACE(testing::Message() << passing << " B pass, frames of " << frame_bytes
                                        << ", transit " << milliseconds(transit));
        LinePair link(automatic());
        link.down = link.up = {.transit = transit, .mtu = passing};
        link.connect();
        link.send_noise_of(frame_bytes);
        link.play(3s);
        EXPECT_EQ(link.server().stats().mtu, passing);
        EXPECT_GT(link.play(1s).delivered(), 0.99);
      }
    }
  }
}

TEST(PathMtu, LostPingsAndAcksDoNotStallASearch) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    LinePair link(automatic());
    link.dice = Random(seed);
    link.down = link.up = {.transit = 60ms, .mtu = 548};
    link.connect();
    link.down.loss = link.up.loss = 0.1;
    link.send_noise_of(700);
    link.play(3s);
    EXPECT_LE(link.server().stats().mtu, 548U) << "seed " << seed;
  }
}

TEST(PathMtu, ItFollowsAChangeOfPathBothWays) {
  LinePair link(automatic().encrypt());
  link.connect();
  link.send_noise_of(1440);
  for (const size_t passing : {1472, 1000, 1300, 600, 1472}) {
    link.down.mtu = passing;
    link.play(3s);
    EXPECT_EQ(link.server().stats().mtu, passing);
    EXPECT_GT(link.play(1s).delivered(), 0.99);
  }
}

/// Plays into a black hole of `passing` bytes. It returns at probe number `moment`, or with false
/// if there are fewer. `upset` hears how far each probe is past that one, and may lose it.
bool play_search(LinePair& link, size_t passing, int moment,
                 const std::function<bool(int)>& upset) {
  link.down.mtu = passing;
  link.connect();
  auto probes = std::make_shared<int>(0);
  link.path = [&link, probes, moment, upset, carry = link.path](Direction direction, Bytes packet) {
    const bool is_probe = direction == kDown && link.server().polled_probe();
    if (!is_probe || !upset((*probes)++ - moment)) carry(direction, packet);
  };
  link.send_noise_of(1400);
  for (int tick = 0; tick < 150 && *probes <= moment; ++tick) link.play(kTick);
  return *probes > moment;
}

TEST(PathMtu, ThePathMayChangeAtAnyMomentOfASearch) {
  using Change = std::pair<size_t, size_t>;
  for (const auto& change : {Change{1072, 1472}, {1072, 1450}, {1450, 1472}, {1300, 600}}) {
    int moment = 0;
    for (;; ++moment) {
      LinePair link(automatic());
      const auto upset = [&](int probes_since) {
        if (probes_since == 0) link.down.mtu = change.second;
        return false;
      };
      if (!play_search(link, change.first, moment, upset)) break;
      for (int i = 0; i < 30 && link.server().stats().mtu != change.second; ++i) link.play(100ms);
      EXPECT_EQ(link.server().stats().mtu, change.second)
          << "from " << change.first << " at probe " << moment;
    }
    EXPECT_GT(moment, 0);
  }
}

TEST(PathMtu, ALimitThatChanceOrAPassingFaultSetIsSoonLifted) {
  for (const size_t passing : {1072, 1472}) {
    for (const int lost_in_a_row : {1, 4, 8}) {
      for (int moment = 0;; moment += 2) {
        LinePair link(automatic());
        const auto upset = [&](int since) { return since >= 0 && since < lost_in_a_row; };
        if (!play_search(link, passing, moment, upset)) break;
        // Frames that are no longer cut up give the link no reason of their own to look again.
        link.play(1s);
        link.run(30s);
        EXPECT_EQ(link.server().stats().mtu, passing) << lost_in_a_row << " from probe " << moment;
      }
    }
  }
}

TEST(PathMtu, LostProbesAreNotCountedAsLoss) {
  LinePair link(automatic());
  link.down.mtu = 1300;
  link.connect();
  link.send_noise_of(2000);
  link.play(5s);
  // The peer hears of a lost probe a timeout later, so the count is read between two probes.
  link.run(3s);
  EXPECT_EQ(link.server().stats().packets_lost, 0U);
  EXPECT_EQ(link.client().stats().packets_missing, 0U);
}

TEST(PathMtu, AFrameOf1440BytesTakesOnePacketBothWays) {
  for (const sim::Setup& setup : {automatic(), automatic().encrypt()}) {
    Pair link(setup);
    link.connect();
    link.run(2s);
    Random random(1);
    for (int tick = 0; tick < 50; ++tick, link.run(kTick)) {
      for (const Direction direction : {kDown, kUp}) {
        const auto& packets = (direction == kDown ? link.down : link.up).packets;
        const size_t before = packets.size();
        link.send(direction, sim::noise(1440, random));
        ASSERT_EQ(packets.size(), before + 1);
        ASSERT_LE(packets.back().size(), kEthernetMtuIpv4);
      }
    }
  }
}

TEST(PathMtu, NoProbeHoldsUpSmallFramesOnASlowLine) {
  LinePair link(automatic());
  link.down = {.bits_per_second = 64e3, .queue = 400ms};
  link.connect();
  link.send_noise_of(20);
  EXPECT_LT(milliseconds(link.play(4s).age(1) - link.down.transit), milliseconds(kTick));
  link.run(2s);
  EXPECT_EQ(link.server().stats().mtu, kEthernetMtuIpv4);
}

TEST(PathMtu, RowsDoNotTakeFramesIntoABlackHole) {
  sim::Setup setup = automatic();
  setup.server.repair = Repair::automatic;
  LinePair link(setup);
  link.down = {.transit = 50ms, .mtu = 548};
  link.connect();
  link.down.loss = 0.05;
  link.send_noise_of(300);
  LinePair::Played played = link.play(5s);
  EXPECT_GT(played.delivered(), 0.97);
  EXPECT_LT(played.longest_gap, 100ms);
}

TEST(PathMtu, RandomLossLeavesItAlone) {
  LinePair link(automatic());
  link.down.loss = link.up.loss = 0.15;
  link.connect();
  link.send_noise_of(1440);
  link.play(3s);
  for (int i = 0; i < 200; ++i) {
    link.play(100ms);
    ASSERT_EQ(link.server().stats().mtu, kEthernetMtuIpv4);
  }
}

TEST(PathMtu, HeavyReorderingLeavesItAlone) {
  LinePair link(automatic());
  link.down.jitter = 150ms;
  link.connect();
  link.send_noise_of(1440);
  link.play(4s);
  for (int i = 0; i < 50; ++i) {
    link.play(100ms);
    ASSERT_EQ(link.server().stats().mtu, kEthernetMtuIpv4);
  }
}

size_t settled_mtu(const sim::Setup& setup, bool ipv6 = false) {
  Pair link(setup);
  link.connect();
  link.server().set_ipv6(ipv6);
  link.run(4s);
  const size_t mtu = link.server().stats().mtu;
  for (const Buffer& packet : link.down.packets) EXPECT_LE(packet.size(), mtu);
  return mtu;
}

TEST(PathMtu, NumbersOldPeersAndIpv6SetCeilings) {
  EXPECT_EQ(settled_mtu(automatic()), 1472U);
  EXPECT_EQ(settled_mtu(automatic(), true), 1452U);
  EXPECT_EQ(settled_mtu({{}, {.mtu = kAutoMtu}}), 1200U);
  EXPECT_EQ(settled_mtu({{.mtu = kAutoMtu}, {.mtu = 1300}}), 1300U);
  EXPECT_EQ(settled_mtu({{.mtu = 700}, {.mtu = kAutoMtu}}), 700U);
  EXPECT_EQ(settled_mtu({{.mtu = 20'000}, {.mtu = 20'000}}), 20'000U);
  EXPECT_EQ(settled_mtu({{.mtu = 1400, .max_version = 1}, {.mtu = kAutoMtu}}), 1200U);
  EXPECT_EQ(settled_mtu({{.mtu = kAutoMtu}, {.mtu = 1400, .max_version = 1}}), 1200U);
}

TEST(PathMtu, AnOldPeerAlsoGetsPastABlackHole) {
  LinePair link({{.max_version = 1}, {.mtu = kAutoMtu}});
  link.down.mtu = 900;
  link.connect();
  link.send_noise_of(2000);
  link.play(3s);
  EXPECT_EQ(link.server().stats().mtu, 900U);
}

TEST(PathMtu, AProfileGetsThroughAPathThatItsChunksDoNotFit) {
  LinePair link({.server = {.profile = sim::Game::profile("one", 5)}});
  link.down.mtu = 400;
  link.connect();
  link.play(5s);
  EXPECT_TRUE(link.client().profile());
}

TEST(PathMtu, ALastFrameThatFillsItsPacketIsCutForItsResend) {
  Pair link;
  link.connect();
  link.play(10);
  Random random(1);
  const Buffer last = sim::noise(1188, random);
  link.down.lose = always;
  link.send(kDown, last);
  link.down.lose = nullptr;
  link.run(1s);
  EXPECT_EQ(link.down.frames.back(), last);
  for (const Buffer& packet : link.down.packets) EXPECT_LE(packet.size(), kBaseMtu);
}

}  // namespace
}  // namespace snaprelay::link
