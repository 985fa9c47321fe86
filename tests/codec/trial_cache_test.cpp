#include "codec/encoder/trial_cache.hpp"

#include "codec/channel.hpp"
#include "codec/traffic.hpp"

namespace snaprelay::codec::testing {
namespace {

TEST(TrialCache, ACrowdSharesAFewTrialsAndLaterWorkEarnsMore) {
  TrialCache<int> trials;
  const TrialCache<int>::Case joining{1, 0, 30'000};
  int held = 0;
  for (int player = 0; player < 100; ++player) {
    trials.earn(joining.frame_bytes);
    if (trials.find(joining) == nullptr) trials.record(joining, ++held);
  }
  EXPECT_EQ(held, 2);
  EXPECT_EQ(*trials.find({1, 0, 20'000}), 2);
  EXPECT_EQ(trials.find({2, 0, 30'000}), nullptr);
  EXPECT_EQ(trials.find({1, 1, 30'000}), nullptr);
  EXPECT_EQ(trials.find({1, 0, 60'000}), nullptr);
  for (int frame = 0; frame < 512; ++frame) trials.earn(joining.frame_bytes);
  EXPECT_EQ(trials.find(joining), nullptr);
}

TEST(TrialCache, StreamsOfUnlikeGamesOnOneEncoderEachComeOutSmallAndExact) {
  Codec encoder, decoder;
  for (size_t player = 0; player < 12; ++player) {
    const auto format = player % 2 == 0 ? &Fleet::as_records : &Fleet::as_structs;
    const Frames frames = Fleet(300 + player, player).fly(format, 24);
    State reference, next, received;
    Buffer payload, decoded;
    for (const Buffer& frame : frames) {
      const Basis basis{nullptr, Direction::to_client, reference.empty() ? nullptr : &reference};
      ASSERT_EQ(encoder.encode(basis, frame, 1, payload, next), Form::coded);
      ASSERT_TRUE(decoder.decode(basis, payload, frame.size(), decoded, received));
      ASSERT_TRUE(decoded == frame && received == next);
      std::swap(reference, next);
    }
    EXPECT_LT(payload.size(), frames.back().size() / 8) << "player " << player;
  }
}

TEST(TrialCache, AnOpeningWithNoLayoutDoesNotDecideLaterTrials) {
  const Frames frames = Fleet(1000, 1).fly(&Fleet::as_structs, 6);
  Random random(1);
  Channel channel;
  EXPECT_EQ(channel.send(noise(random, frames[0].size())).method, Method::bytes);
  channel.mean_bytes(frames);
  EXPECT_EQ(channel.send(frames.back()).method, Method::inferred);
}

}  // namespace
}  // namespace snaprelay::codec::testing
