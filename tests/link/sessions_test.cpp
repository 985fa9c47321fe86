#include "base/hash.hpp"
#include "codec/codec.hpp"
#include "link/pair.hpp"
#include "link/transport/noise.hpp"

namespace snaprelay::link {
namespace {

TEST(Handshake, FramesSentMeanwhileWaitAndKeepTheirOrder) {
  Pair link;
  const std::vector<Buffer> frames = {{1}, {2}, {3}};
  for (const Buffer& frame : frames) link.send(kUp, frame);
  link.run(100ms);
  EXPECT_EQ(link.up.frames, frames);
}

TEST(Handshake, TheQueueIsBounded) {
  Pair link;
  link.kill(kDown);
  for (int i = 0; i < 1000; ++i) link.send(kUp, Buffer(1000));
  EXPECT_LE(link.client().memory_bytes(), 256U << 10);
  EXPECT_GT(link.client_drops(DropReason::handshake_queue), 700U);
}

TEST(Handshake, TheServerKeepsNothingAndSaysLittleUntilTheAddressIsProved) {
  Pair link;
  link.down.lose = always;
  link.run(5s);
  EXPECT_FALSE(link.end(kDown));
  ASSERT_FALSE(link.down.packets.empty());
  EXPECT_LT(link.down.packets[0].size(), link.up.packets[0].size());
  EXPECT_GT(link.tally(kUp).resends[ResendReason::handshake], 0U);
}

TEST(Handshake, ACookieHoldsForOneAddressAndALimitedTime) {
  Pair link;
  Acceptor acceptor(Seed{9});
  const Buffer here = {1};
  link.path = [&](Direction, Bytes packet) {
    link.up.packets.emplace_back(packet.begin(), packet.end());
    const Screened screened = acceptor.screen(packet, here, link.now());
    if (!screened.admit) link.arrive(kDown, screened.reply, 1ms);
  };
  link.run(5ms);
  const Buffer hello = link.up.packets.back();
  EXPECT_TRUE(acceptor.screen(hello, here, link.now()).admit);
  EXPECT_FALSE(acceptor.screen(hello, Buffer{2}, link.now()).admit);
  EXPECT_FALSE(acceptor.screen(hello, here, link.now() + 31s).admit);
}

TEST(Handshake, ARepeatedOldHelloDoesNotDisturbTheSession) {
  Pair link;
  link.run(100ms);
  const std::vector<Buffer> old_packets = link.up.packets;
  link.kill(kUp);
  link.start(kUp);
  link.connect();
  for (const Buffer& packet : old_packets) {
    if (connection_id(packet) == 0) link.arrive(kUp, packet, 50ms);
  }
  link.play(30);
  EXPECT_EQ(link.down.frames.size(), 30U);
}

TEST(Keys, AMismatchIsRefusedWithItsReason) {
  const Key secret{7};
  const auto refusal_for = [](std::vector<Key> secrets, std::optional<Key> given) {
    Pair link({.client = {.server_key = given}, .secret_keys = std::move(secrets)});
    link.run(1s);
    EXPECT_EQ(link.client().status() == Status::connected, !link.client().refusal());
    return link.client().refusal();
  };
  EXPECT_EQ(refusal_for({secret}, std::nullopt), Refusal::key_required);
  EXPECT_EQ(refusal_for({}, public_key_of(secret)), Refusal::no_key);
  EXPECT_EQ(refusal_for({Key{0, 8}}, public_key_of(secret)), Refusal::wrong_key);
  EXPECT_EQ(refusal_for({Key{0, 8}, secret}, public_key_of(secret)), std::nullopt);
}

TEST(Keys, AHelloWithFlagsOfALaterVersionIsWelcomed) {
  const Key secret{7};
  Buffer offer = {1, 1, 0x81};
  Writer(offer).u64(1234);
  Buffer prologue;
  Writer(prologue).raw(as_bytes("snaprelay"));
  Writer(prologue).raw(offer);
  Buffer terms;
  Writer terms_out(terms);
  write_terms({.min_codec = codec::kNewestVersion, .max_codec = codec::kNewestVersion, .mtu = 1200},
              terms_out);
  const noise::Initiator initiator(prologue, public_key_of(secret), Key{8}, terms);
  Buffer hello = {0x80, 0, 0};
  Writer out(hello);
  out.raw(offer);
  out.u64(0);
  out.sized(initiator.first_message());
  out.u32(hash_bytes(hello));

  Acceptor acceptor(Seed{9});
  acceptor.set_secret_keys({secret});
  Workspace workspace;
  Observer observer;
  EXPECT_EQ(Endpoint::server({}, 1, workspace, observer).accept(acceptor, hello, {}), std::nullopt);
}

struct Outage {
  Direction side;
  Duration length;
  Duration transit;
};

/// How long after the side's return frames flow both ways again.
Duration time_to_heal(const Outage& outage, bool client_talks) {
  Pair link(sim::Setup{}.encrypt());
  link.game = sim::Game(2, 1);
  link.down.transit = link.up.transit = outage.transit;
  link.connect();
  const auto play = [&] {
    const Buffer frame = link.play(1);
    if (client_talks) link.send(kUp, frame);
  };
  for (int i = 0; i < 30; ++i) play();
  link.kill(outage.side);
  for (Duration down{}; down < outage.length + 2 * outage.transit; down += kTick) play();
  link.start(outage.side);
  link.down.frames.clear();
  link.up.frames.clear();
  const Instant returned = link.now();
  while ((link.down.frames.empty() || (client_talks && link.up.frames.empty())) &&
         link.now() - returned < 20s) {
    play();
  }
  return link.now() - returned;
}

TEST(Healing, FramesFlowWithinASecondAndThreeRoundTripsOfAReturn) {
  for (const Direction side : {kDown, kUp}) {
    for (const Duration length : {0ms, 700ms, 3100ms, 20'000ms}) {
      for (const Duration transit : {1ms, 40ms, 1000ms}) {
        for (const bool client_talks : {true, false}) {
          EXPECT_LE(to_seconds(time_to_heal({side, length, transit}, client_talks)),
                    to_seconds(1s + 6 * transit))
              << name(side) << " down for " << to_seconds(length) << " s, transit "
              << to_seconds(transit) << " s, client talks: " << client_talks;
        }
      }
    }
  }
}

TEST(Healing, AResetThatEchoesNothingOfOursIsIgnored) {
  Pair link;
  link.connect();
  link.arrive(kDown, Buffer{0x83, 1, 2, 3, 4}, {});
  link.run(1s);
  EXPECT_EQ(link.client().generation(), 1U);
  EXPECT_EQ(link.client_drops(DropReason::bad_handshake), 1U);
}

TEST(Healing, NoFrameCrossesIntoTheNextSession) {
  Pair link;
  link.connect();
  link.kill(kDown);
  link.start(kDown);
  link.send(kUp, Buffer(20, 1));
  link.run(5s);
  EXPECT_EQ(link.client().generation(), 2U);
  EXPECT_TRUE(link.up.frames.empty());
  EXPECT_EQ(link.tally(kUp).frames_lost, 1U);
}

TEST(Handover, KeepsTheSessionAndLosesAboutARoundTrip) {
  for (const Direction side : {kDown, kUp}) {
    Pair link(sim::Setup{.server = {.profile = sim::Game::profile("one")}}.encrypt());
    link.connect();
    for (int i = 0; i < 60; ++i) {
      if (i == 30) link.hand_over(side);
      link.send(kUp, link.play(1));
    }
    link.run(kTick);
    EXPECT_GE(link.down.frames.size(), 57U);
    EXPECT_GE(link.up.frames.size(), 57U);
    EXPECT_EQ(link.end(opposite(side)).value().generation(), 1U);
    EXPECT_TRUE(link.client().profile());
  }
}

TEST(Handover, TheClientCodesWithTheProfileEvenIfTheFirstNoticeIsLost) {
  Pair link({.server = {.profile = sim::Game::profile("one")}});
  link.connect();
  link.run(1s);
  link.down.lose = [first = true](Bytes) mutable { return std::exchange(first, false); };
  link.hand_over(kDown);
  link.run(2s);
  // Only an end that has a schema can miss it.
  link.send(kUp, Buffer(41));
  EXPECT_EQ(link.tally(kUp).schema_misses, 1U);
}

TEST(Moving, TheSessionSurvivesASilenceBetweenTheTwoNetworks) {
  for (Duration gap = 3s; gap < 6s; gap += 70ms) {
    Pair link(sim::Setup{}.encrypt());
    link.connect();
    link.up.lose = always;
    for (Duration quiet{}; quiet < gap; quiet += 100ms) {
      link.send(kUp, Buffer(20, 1));
      link.run(std::min<Duration>(gap - quiet, 100ms));
    }
    link.move_client();
    link.up.lose = by_chance(0.1, gap.count());
    link.run(3s);
    EXPECT_EQ(link.client().status(), Status::connected);
    EXPECT_EQ(link.client().generation(), 1U) << "after " << to_seconds(gap) << " s";
  }
}

TEST(Moving, PacketsShorterThanAChallengeDoNotHoldItUp) {
  Pair link;
  link.connect();
  for (int i = 0; i < 100; ++i, link.run(kTick)) {
    if (i == 50) link.move_client();
    link.send(kUp, Buffer{1});
  }
  EXPECT_TRUE(link.server_follows_client());
}

TEST(Moving, TheSessionFollowsOnceTheNewAddressIsProved) {
  Pair link(sim::Setup{}.encrypt());
  link.connect();
  link.move_client();
  link.down.lose = always;
  link.play(20, kUp);
  EXPECT_FALSE(link.server_follows_client());
  link.down.lose = nullptr;
  link.play(4, kUp);
  EXPECT_TRUE(link.server_follows_client());
  EXPECT_EQ(link.up.frames.size(), 24U);
  EXPECT_EQ(link.client().generation(), 1U);
}

TEST(Closing, ThePeerHearsOfItAndAClientCanComeBack) {
  Pair link;
  link.connect();
  link.client().close();
  link.run(50ms);
  EXPECT_EQ(link.server().status(), Status::closed);
  link.send(kUp, Buffer{1});
  link.run(100ms);
  EXPECT_EQ(link.up.frames, std::vector<Buffer>{Buffer{1}});
}

}  // namespace
}  // namespace snaprelay::link
