#include "codec/channel.hpp"
#include "codec/traffic.hpp"

namespace snaprelay::codec::testing {
namespace {

std::shared_ptr<const Profile> fleet_profile() {
  std::string fault;
  return Profile::from_schema(Fleet::schema(), fault);
}

TEST(Codec, FramesOfEverySmallSizeAndNoneRoundTrip) {
  Channel channel;
  EXPECT_EQ(channel.send({}).form, Form::stored);
  for (size_t size_bytes = 0; size_bytes < 40; ++size_bytes) {
    channel.send(Buffer(size_bytes, 0xff));
    channel.send({});
    channel.send(Buffer(size_bytes, 0));
  }
}

TEST(Codec, NoiseIsStored) {
  Random random(1);
  Channel channel;
  for (const size_t size_bytes : {100, 1200, 1200, 65507}) {
    EXPECT_EQ(channel.send(noise(random, size_bytes)).form, Form::stored);
  }
}

TEST(Codec, AFrameThatMissesItsSchemaGoesWithoutAndSaysSo) {
  const auto profile = fleet_profile();
  const Frames frames = Fleet(8, 1).fly(&Fleet::as_records, 3);
  Channel channel(1, profile.get());
  EXPECT_EQ(channel.send(frames[0]).method, Method::schema);

  const Sent& miss = channel.send(as_bytes("chat: gg gg gg gg gg gg gg gg gg gg gg gg gg gg"));
  EXPECT_EQ(miss.form, Form::coded);
  EXPECT_EQ(miss.method, Method::bytes);
  EXPECT_EQ(channel.send(frames[1]).method, Method::schema);
}

TEST(Codec, ASchemaLeavesTheOtherDirectionAlone) {
  const auto profile = fleet_profile();
  const Buffer frame = Fleet(8, 1).as_records();
  EXPECT_EQ(Channel(1, profile.get(), Direction::to_server).send(frame).payload,
            Channel().send(frame).payload);
}

TEST(Codec, ArraysOfRecordsAreFoundAndOtherFramesAreLeftToTheByteCodec) {
  const auto last_method = [](Fleet::Format format) {
    Channel channel(2);
    Method method{};
    for (const Buffer& frame : Fleet(100, 2).fly(format, 40)) method = channel.send(frame).method;
    return method;
  };
  EXPECT_EQ(last_method(&Fleet::as_structs), Method::inferred);
  EXPECT_EQ(last_method(&Fleet::as_tagged), Method::bytes);
  EXPECT_EQ(last_method(&Fleet::as_json), Method::bytes);
}

TEST(Codec, AStreamMayChangeItsNatureAtAnyFrame) {
  Fleet fleet(100, 3);
  Channel channel(2);
  for (const Fleet::Format format : {&Fleet::as_structs, &Fleet::as_json, &Fleet::as_structs}) {
    const Frames frames = fleet.fly(format, 30);
    EXPECT_LT(channel.mean_bytes(frames, 10), static_cast<double>(frames[0].size()) / 8);
  }
}

TEST(Codec, AStreamThatKeepsLosingItsLayoutSettlesOnBytes) {
  Fleet fleet(100, 3);
  Channel channel;
  int inferred = 0;
  for (int round = 0; round < 30; ++round) {
    for (const Buffer& frame : fleet.fly(&Fleet::as_structs, 2)) {
      if (channel.send(frame).method == Method::inferred) ++inferred;
    }
    channel.send(Buffer(9, 'x'));
  }
  EXPECT_GT(inferred, 0);
  EXPECT_LT(inferred, 24);
}

TEST(Codec, APayloadMayNotClaimMoreThanTheLimit) {
  const auto profile = fleet_profile();
  const Basis basis{profile.get()};
  const Fleet fleet(100, 4);
  for (const Buffer& frame : {fleet.as_records(), fleet.as_structs(), fleet.as_json()}) {
    Codec codec;
    Buffer payload, decoded;
    State state;
    ASSERT_EQ(codec.encode(basis, frame, 1, payload, state), Form::coded);
    EXPECT_FALSE(codec.decode(basis, payload, frame.size() - 1, decoded, state));
    EXPECT_TRUE(codec.decode(basis, payload, frame.size(), decoded, state));
  }
}

TEST(Codec, EscapesThatNameNoUsableMethodAreRefused) {
  Codec codec;
  Buffer frame;
  State state;
  EXPECT_FALSE(codec.decode({}, Buffer{0xff, 0xff, 1}, kMaxFrameBytes, frame, state));
  EXPECT_FALSE(codec.decode({}, Buffer{0xff, 0xff, 0xff, 1}, kMaxFrameBytes, frame, state));
}

TEST(Codec, DamagedPayloadsStayWithinTheLimitAndLeaveNoTrace) {
  Random random(5);
  Codec used;
  Channel channel(2);
  for (const Buffer& frame : Fleet(20, 5).fly(&Fleet::as_tagged, 100)) {
    const Basis basis = channel.basis(2);
    const Sent& sent = channel.send(frame);
    Buffer decoded, payload = sent.payload;
    State state;
    payload.push_back(0);
    payload[random.below(payload.size())] ^= 1 << random.below(8);
    if (used.decode(basis, payload, 2000, decoded, state)) {
      EXPECT_LE(decoded.size(), 2000U);
    }
    used.encode(basis, frame, basis.reference ? 2 : 1, payload, state);
    EXPECT_EQ(payload, sent.payload);
  }
}

}  // namespace
}  // namespace snaprelay::codec::testing
