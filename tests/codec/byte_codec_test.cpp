#include "codec/format/bytes/byte_codec.hpp"

#include <utility>

#include "codec/channel.hpp"
#include "codec/encoder/bytes/aligner.hpp"
#include "codec/format/bytes/range_coder.hpp"
#include "codec/traffic.hpp"

namespace snaprelay::codec::testing {
namespace {

TEST(ByteCodec, AnUnchangedFrameCostsAByteOrTwo) {
  Random random(1);
  EXPECT_LE(Channel().mean_bytes(Frames(20, noise(random, 1000)), 2), 2);
}

TEST(ByteCodec, SteadyMotionIsExtrapolated) {
  // 20 ships change 80 bytes or more in every frame.
  EXPECT_LT(Channel(3).mean_bytes(Fleet(20, 1).fly(&Fleet::as_tagged, 200), 50), 16);
}

TEST(ByteCodec, VelocityIsScaledWhenTheAckDistanceVaries) {
  Channel channel;
  Random random(2);
  size_t total = 0;
  for (const Buffer& frame : Fleet(20, 1).fly(&Fleet::as_tagged, 200)) {
    total += channel.send(frame, 2 + random.below(4)).payload.size();
  }
  EXPECT_LT(total / 200, 36U);
}

TEST(ByteCodec, FollowsContentWhenAnEntityVanishesFromTheMiddle) {
  Random random(3);
  Buffer frame = noise(random, 4000);
  Channel channel;
  channel.send(frame);
  frame.erase(frame.begin() + 1500, frame.begin() + 1537);
  EXPECT_LT(channel.send(frame).payload.size(), 16U);
  std::rotate(frame.begin(), frame.begin() + 900, frame.end());
  EXPECT_LT(channel.send(frame).payload.size(), 20U);
}

TEST(ByteCodec, RemembersAMessageFromBeforeTheReference) {
  Random random(4);
  const Buffer message = noise(random, 200);
  Channel channel;
  channel.send(message);
  channel.send(Buffer(60, 'x'));
  EXPECT_LT(channel.send(message).payload.size(), 16U);
}

TEST(ByteCodec, TextShrinksThoughItsNumbersChangeLength) {
  const Frames frames = Fleet(20, 5).fly(&Fleet::as_json, 200);
  EXPECT_LT(Channel(3).mean_bytes(frames, 50), static_cast<double>(frames[0].size()) / 14);
}

TEST(ByteCodec, LearnsCodesThatIgnoreByteBoundaries) {
  // 80 codes of 9 bits on average hold 2 bits each: 90 bytes that could be 20.
  EXPECT_LT(Channel(3).mean_bytes(Fleet(40, 6).fly(&Fleet::as_bit_stream, 200), 100), 30);
}

TEST(ByteCodec, AStoredFrameServesAsAReference) {
  Random random(7);
  Buffer frame = noise(random, 30000);
  Channel channel;
  EXPECT_EQ(channel.send(frame).form, Form::stored);
  ++frame[20000];
  EXPECT_LT(channel.send(frame).payload.size(), 32U);
}

TEST(ByteCodec, TheStateOfSmallFramesStaysSmall) {
  Channel pings;
  Channel busy;
  Random random(8);
  for (uint8_t i = 0; i < 200; ++i) {
    EXPECT_LT(pings.send(Buffer{9, 0, 0, 0, i, 0, 0, 0}).state.size(), 8U * 1024);
    EXPECT_LT(busy.send(noise(random, 100)).state.size(), 18U * 1024);
  }
}

TEST(ByteCodec, TheLargestFrameWithEveryByteChangingRoundTrips) {
  Random random(9);
  Channel channel;
  for (int i = 0; i < 3; ++i) {
    Buffer frame = noise(random, kMaxFrameBytes);
    for (uint8_t& byte : frame) byte &= 15;
    EXPECT_LT(channel.send(frame).payload.size(), frame.size() * 7 / 8);
  }
}

TEST(ByteCodec, AShortPayloadCannotClaimMuchWork) {
  // Every other byte changes, all alike, so this codes to less than it is padded to.
  bytewise::ByteCodec codec;
  bytewise::Aligner aligner;
  Buffer reference, frame(30000), payload, state;
  for (int tick = 0; tick < 4; ++tick) {
    for (size_t i = 0; i < frame.size(); i += 2) frame[i] = static_cast<uint8_t>(tick + 1);
    reference = std::exchange(state, {});
    payload.clear();
    ASSERT_TRUE(codec.encode(reference, frame, 1, aligner, payload, state));
  }
  Buffer decoded, next;
  EXPECT_TRUE(codec.decode(reference, payload, kMaxFrameBytes, decoded, next));
  ASSERT_EQ(payload.back(), 0);
  payload.pop_back();
  EXPECT_FALSE(codec.decode(reference, payload, kMaxFrameBytes, decoded, next));
}

TEST(RangeCoder, BothWaysToCodeABitAgreeAndNeverStartWithTheEscape) {
  Random random(10);
  for (int round = 0; round < 300; ++round) {
    std::vector<std::pair<bool, uint32_t>> bits(random.below(60));
    for (auto& [bit, probability] : bits) {
      bit = round % 3 != 0 && random.chance(0.5);
      probability = random.chance(0.3) ? kCertain - 1 : 1 + random.below(kCertain - 1);
    }
    Buffer payload;
    RangeEncoder encoder(payload);
    for (const auto& [bit, probability] : bits) encoder.code_unsure(bit, probability);
    encoder.finish();
    EXPECT_TRUE(payload.empty() || payload[0] != 0xff);
    RangeDecoder decoder(payload);
    for (const auto& [bit, probability] : bits) ASSERT_EQ(decoder.code(false, probability), bit);
    EXPECT_FALSE(decoder.overran());
  }
}

}  // namespace
}  // namespace snaprelay::codec::testing
