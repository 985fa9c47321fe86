#include "codec/encoder/trial_cache.hpp"

#include "codec/channel.hpp"
#include "codec/encoder/choice.hpp"
#include "codec/encoder/lane_choice.hpp"
#include "codec/traffic.hpp"

namespace snaprelay::codec::testing {
namespace {

TEST(TrialCache, ACrowdSharesAFewReviewsAndLaterWorkEarnsMore) {
  TrialCache trials;
  const TrialCache::Case joining{1, 30'000, 2};
  const auto verdict = std::make_shared<const Choice>();
  int held = 0;
  for (int player = 0; player < 100; ++player) {
    trials.earn(joining.frame_bytes);
    const TrialCache::Answer answer = trials.ask(joining, 400'000);
    EXPECT_EQ(answer.verdict, answer.should_review ? nullptr : verdict);
    if (!answer.should_review) continue;
    trials.record(joining, verdict);
    ++held;
  }
  EXPECT_EQ(held, 2);
  EXPECT_EQ(trials.ask({1, 20'000, 0}, 400'000).round, 2);
  for (int frame = 0; frame < 512; ++frame) trials.earn(joining.frame_bytes);
  EXPECT_TRUE(trials.ask(joining, 400'000).should_review);
}

TEST(TrialCache, ACrowdEarnsFewerReviewsForItsBytesThanAFewPlayersDo) {
  const auto frames_to_earn_one = [](int sessions) {
    TrialCache trials;
    for (int session = 0; session < sessions; ++session) trials.join();
    const TrialCache::Case asked{1, 30'000, 0};
    while (trials.ask(asked, 1 << 18).should_review) continue;
    int frames = 0;
    for (; !trials.ask(asked, 1 << 18).should_review; ++frames) trials.earn(asked.frame_bytes);
    return frames;
  };
  EXPECT_EQ(frames_to_earn_one(4), frames_to_earn_one(1));
  EXPECT_GT(frames_to_earn_one(64), 12 * frames_to_earn_one(1));
}

TEST(TrialCache, ACrowdThatHasASchemaHoldsOneReviewOfEachRound) {
  TrialCache trials;
  for (int session = 0; session < 50; ++session) trials.join();
  for (uint8_t round = 1; round < 4; ++round) {
    int held = 0;
    for (int player = 0; player < 50; ++player)
      held += trials.ask({1, 2000, round, true}, 80'000).should_review ? 1 : 0;
    EXPECT_EQ(held, 1);
  }
}

TEST(TrialCache, ANewQuestionIsAskedOnceWhileOthersWaitForItsAnswer) {
  TrialCache trials;
  while (trials.ask({1, 1000, 0}, 400'000).should_review) continue;
  for (const TrialCache::Case& other : {TrialCache::Case{2, 1000, 0}, {1, 5000, 0}, {1, 1000, 1}}) {
    EXPECT_TRUE(trials.ask(other, 400'000).should_review);
    const TrialCache::Answer answer = trials.ask(other, 400'000);
    EXPECT_FALSE(answer.should_review);
    EXPECT_EQ(answer.verdict, nullptr);
  }
}

TEST(TrialCache, ABusyThreadAsksANewQuestionAndRepeatsNone) {
  TrialCache trials;
  TrialCache::Case asked{.subject = 1, .frame_bytes = 3000, .is_busy = true};
  EXPECT_TRUE(trials.ask(asked, 50'000).should_review);
  EXPECT_FALSE(trials.ask(asked, 50'000).should_review);
  asked.is_busy = false;
  EXPECT_TRUE(trials.ask(asked, 50'000).should_review);
}

TEST(TrialCache, ATurnOfTheLoopBoundsTheReviewsAndTheyEndInLaterTurns) {
  Codec codec;
  std::array<LaneChoice, 8> lanes;
  const Buffer frame = Fleet(500, 1).as_structs();
  const auto count_inferred = [&] {
    codec.start_turn();
    return std::ranges::count_if(lanes, [&](LaneChoice& lane) {
      Buffer payload;
      State state;
      const Placement placement{.choice = &lane};
      codec.encode({}, frame, 1, payload, state, &placement);
      return method_of(state) == Method::inferred;
    });
  };
  EXPECT_EQ(count_inferred(), 0);
  int turns = 1;
  while (count_inferred() < 8 && turns < 300) ++turns;
  EXPECT_GT(turns, 4);
  EXPECT_LT(turns, 300);
}

TEST(TrialCache, LanesThatWaitForAVerdictFinishTheReviewOfOneThatIsIdle) {
  Codec codec;
  std::array<LaneChoice, 40> lanes;
  const Buffer frame = Fleet(500, 1).as_structs();
  State state;
  for (LaneChoice& lane : lanes) {
    codec.start_turn();
    Buffer payload;
    const Placement placement{.choice = &lane};
    codec.encode({}, frame, 1, payload, state, &placement);
  }
  EXPECT_EQ(method_of(state), Method::inferred);
}

TEST(TrialCache, StreamsOfUnlikeGamesOnOneEncoderEachComeOutSmallAndExact) {
  Codec encoder, decoder;
  for (size_t player = 0; player < 12; ++player) {
    const auto format = player % 2 == 0 ? &Fleet::as_records : &Fleet::as_structs;
    const Frames frames = Fleet(300 + player, player).fly(format, 24);
    LaneChoice lane;
    const Placement placement{.choice = &lane};
    State reference, next, received;
    Buffer payload, decoded;
    for (const Buffer& frame : frames) {
      const Basis basis{nullptr, Direction::to_client, reference.empty() ? nullptr : &reference};
      ASSERT_EQ(encoder.encode(basis, frame, 1, payload, next, &placement), Form::coded);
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
