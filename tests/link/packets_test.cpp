#include "link/pair.hpp"

namespace snaprelay::link {
namespace {

sim::Setup setup_for(bool encrypted, size_t mtu = 1200) {
  sim::Setup setup{.server = {.mtu = mtu}};
  return encrypted ? setup.encrypt() : setup;
}

class Packets : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(PlainAndEncrypted, Packets, testing::Bool());

TEST_P(Packets, FramesOfEverySizeArriveWithinTheMtu) {
  for (const size_t mtu : {kMinMtu, size_t{1200}}) {
    Pair link(setup_for(GetParam(), mtu));
    link.connect();
    Random random(1);
    std::vector<size_t> sizes = {0, 1, kMaxFrameBytes};
    for (size_t size = mtu - 70; size <= mtu + 1; ++size) sizes.push_back(size);
    std::vector<Buffer> sent;
    for (const size_t size : sizes) {
      link.send(kDown, sent.emplace_back(sim::noise(size, random)));
      link.send(kUp, sent.back());
      link.run(kTick);
    }
    EXPECT_TRUE(link.down.frames == sent && link.up.frames == sent);
    for (const Buffer& packet : link.down.packets) ASSERT_LE(packet.size(), mtu);
    for (const Buffer& packet : link.up.packets) ASSERT_LE(packet.size(), mtu);
  }
}

TEST_P(Packets, AFrameThatWillNotShrinkCostsTheHeaderAlone) {
  const size_t header_bytes = GetParam() ? 24 : 12;
  for (const Direction direction : {kDown, kUp}) {
    Pair link(setup_for(GetParam()));
    link.connect();
    Random random(1);
    const auto& packets = (direction == kDown ? link.down : link.up).packets;
    size_t without_ack = 0;
    for (int i = 0; i < 100; ++i, link.run(kTick)) {
      link.send(direction, sim::noise(100, random));
      ASSERT_LE(packets.back().size(), 100 + header_bytes + kAckBytes);
      without_ack += packets.back().size() <= 100 + header_bytes ? 1 : 0;
    }
    EXPECT_GT(without_ack, 90U);
  }
}

TEST_P(Packets, EveryFlippedBitAndEveryRepeatIsRefused) {
  Pair link(setup_for(GetParam()));
  link.connect();
  link.down.lose = always;
  const Buffer frame = link.play(1);
  const Buffer packet = link.down.packets.front();
  for (size_t bit = 0; bit < 8 * packet.size(); ++bit) {
    Buffer damaged = packet;
    damaged[bit / 8] ^= 1U << (bit % 8);
    link.arrive(kDown, damaged, {});
  }
  link.run(1ms);
  EXPECT_TRUE(link.down.frames.empty());
  EXPECT_EQ(link.client().stats().drops, 8 * packet.size());

  link.arrive(kDown, packet, {});
  link.arrive(kDown, packet, {});
  link.run(1ms);
  EXPECT_EQ(link.down.frames, std::vector<Buffer>{frame});
  EXPECT_EQ(link.client_drops(DropReason::duplicate), 1U);
}

TEST_P(Packets, OnlyAnEncryptedLinkHidesTheFrame) {
  Pair link(setup_for(GetParam()));
  link.connect();
  Random random(1);
  const Buffer frame = sim::noise(32, random);
  link.send(kUp, frame);
  const Buffer& packet = link.up.packets.back();
  const auto found = std::search(packet.begin(), packet.end(), frame.begin(), frame.end());
  EXPECT_EQ(found == packet.end(), GetParam());
}

TEST_P(Packets, NoneIsTakenAgainAfterAHandover) {
  Pair link(setup_for(GetParam()));
  link.connect();
  link.play(20, kUp);
  link.hand_over(kDown);
  for (const Buffer& packet : link.up.packets) link.arrive(kUp, packet, {});
  link.run(1s);
  EXPECT_EQ(link.up.frames.size(), 20U);
}

TEST(WireCost, AgreesWithTheLink) {
  for (const size_t size : {0, 100, 1200, 20'000}) {
    Pair link;
    link.connect();
    Random random(1);
    link.send(kDown, sim::noise(size, random));
    const WireCost cost = wire_cost(size, false, kBaseMtu);
    ASSERT_EQ(link.down.packets.size(), cost.packets);
    size_t bytes = 0;
    for (const Buffer& packet : link.down.packets) bytes += packet.size();
    // A frame that is kept names its reference in one more byte.
    EXPECT_NEAR(static_cast<double>(bytes), static_cast<double>(cost.bytes), 1);
  }
}

TEST(Limits, AFrameTooLargeForUdpIsCounted) {
  Pair link;
  link.connect();
  link.send(kDown, Buffer(kMaxFrameBytes + 1));
  EXPECT_EQ(link.tally(kDown).drops[DropReason::oversize], 1U);
  EXPECT_TRUE(link.down.packets.empty());
}

TEST(Limits, SmallPacketsCannotBuyEndlessDecoding) {
  Pair link({.server = {.decode_bytes_per_second = 200'000}});
  link.connect();
  for (int i = 0; i < 100; ++i, link.run(10ms)) link.send(kUp, Buffer(60'000));
  EXPECT_GE(link.up.frames.size(), 3U);
  EXPECT_LE(link.up.frames.size(), 7U);
  EXPECT_GT(link.tally(kDown).drops[DropReason::decode_limit], 90U);
}

TEST(Limits, FragmentsThatNeverCompleteStayWithinTheirBudget) {
  constexpr size_t kLimitBytes = 100'000;
  Pair link({.client = {.fragment_limit_bytes = kLimitBytes}});
  link.connect();
  const size_t idle_bytes = link.client().memory_bytes();
  link.down.lose = [](Bytes packet) { return packet.size() > 100 && packet.size() < 1000; };
  Random random(1);
  for (int i = 0; i < 50; ++i, link.run(kTick)) link.send(kDown, sim::noise(29'500, random));
  EXPECT_TRUE(link.down.frames.empty());
  EXPECT_LE(link.client().memory_bytes(), idle_bytes + kLimitBytes + 4096);
  EXPECT_GT(link.client_drops(DropReason::incomplete), 40U);
}

}  // namespace
}  // namespace snaprelay::link
