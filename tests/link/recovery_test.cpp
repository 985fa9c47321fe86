#include "link/pair.hpp"

namespace snaprelay::link {
namespace {

TEST(Recovery, APinnedFrameCountsAsLostAsSoonAsItsResendsAreGivenUp) {
  // On so long a path, the frame is overdue already when its last round of resends ends.
  Pair link;
  link.down.transit = link.up.transit = 150ms;
  link.connect();
  // One fragment is always lost, and the other is too small to cast doubt on the MTU.
  link.down.lose = [](Bytes packet) { return packet.size() > 100 && packet.size() < kMinMtu; };
  Random random(1);
  link.send(kDown, sim::noise(1300, random));

  // Small frames in another lane keep the link from falling silent. The world throws if the server
  // is left due with nothing to send.
  for (int i = 0; i < 200 && link.tally(kDown).frames_lost == 0; ++i) {
    link.send(kDown, Buffer{1});
    link.run(100ms);
  }
  EXPECT_EQ(link.tally(kDown).frames_lost, 1U);
  const uint64_t resends = link.resends(ResendReason::fragment);
  EXPECT_GT(resends, 10U);
  link.run(2s);
  EXPECT_EQ(link.resends(ResendReason::fragment), resends);
}

TEST(Recovery, ASessionThatTheServerLosesJustAfterItsWelcomeIsSoonReplaced) {
  constexpr uint8_t kWelcome = 0x81;
  Pair link;
  link.connect();
  link.play(5);
  link.kill(kUp);
  link.start(kUp);
  link.down.packets.clear();
  while (link.down.packets.empty() || link.down.packets.back()[0] != kWelcome) link.run(1ms);
  // The server comes back with the old session alone, which is at the same address.
  link.hand_over(kDown);

  link.play(1200ms / kTick, kUp);
  const Buffer last = link.play(1, kUp);
  ASSERT_FALSE(link.up.frames.empty());
  EXPECT_EQ(link.up.frames.back(), last);
}

TEST(Recovery, AClientHandedOverAfterAResetGoesOnWithTheHandshake) {
  constexpr uint8_t kWelcome = 0x81;
  Pair link;
  link.connect();
  link.kill(kDown);
  link.start(kDown);
  link.down.lose = [](Bytes packet) { return packet[0] == kWelcome; };
  link.play(5, kUp);
  // The server has a new session at this address now, so it will send no second reset.
  ASSERT_TRUE(link.end(kDown));
  ASSERT_TRUE(link.up.frames.empty());

  link.down.lose = nullptr;
  link.hand_over(kUp);
  const Buffer last = link.play(20, kUp);
  ASSERT_FALSE(link.up.frames.empty());
  EXPECT_EQ(link.up.frames.back(), last);
}

}  // namespace
}  // namespace snaprelay::link
