#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

#include "codec/channel.hpp"
#include "codec/encoder/findings.hpp"
#include "codec/squadron.hpp"
#include "codec/traffic.hpp"

// What version 2 finds without a schema, and what that saves.
namespace snaprelay::codec::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr size_t kFlownFrames = 240;

Frames flown(Squadron::Format format, Squadron::Options options = {}) {
  Squadron squadron(options, 1);
  squadron.fly(format, 40);
  return squadron.fly(format, kFlownFrames);
}

struct Flight {
  /// The mean of the later half.
  double bytes = 0;
  Finding found;
};

Flight code_flight(const Frames& frames, uint8_t version = kNewestVersion,
                   const Profile* profile = nullptr) {
  Channel channel(2, profile, Direction::to_client, version);
  Findings findings;
  Flight flight;
  for (size_t at = 0; at < frames.size(); ++at) {
    const Sent& sent = channel.send(frames[at]);
    if (2 * at < frames.size()) continue;
    findings.note(0, sent.state);
    flight.bytes +=
        2.0 * static_cast<double>(sent.payload.size()) / static_cast<double>(frames.size());
  }
  const std::vector<Finding> all = findings.summary(Direction::to_client);
  if (!all.empty()) flight.found = all[0];
  return flight;
}

double bytes_under(schema::Schema schema, const Frames& frames) {
  std::string fault;
  const auto profile = Profile::from_schema(std::move(schema), fault);
  EXPECT_EQ(fault, "");
  return code_flight(frames, kNewestVersion, profile.get()).bytes;
}

TEST(Inference, FindsPackedArraysOfOddSizesAndPredictsTheirFloatsToTheLastBit) {
  const Frames frames = flown(&Squadron::as_packed, {.fire = 0.03});
  const Flight flight = code_flight(frames);
  EXPECT_THAT(flight.found.parts,
              ElementsAre(HasSubstr("a struct of 6 bytes"),
                          ::testing::AllOf(HasSubstr("8 records of 27 bytes"),
                                           HasSubstr("6 floats, 3 fields with a velocity")),
                          ::testing::AllOf(HasSubstr("of 19 bytes"),
                                           HasSubstr("4 floats, 2 fields with a velocity"))));
  EXPECT_LT(flight.bytes, 0.5 * code_flight(frames, 1).bytes);
}

TEST(Inference, KeepsApartTwoArraysOfOneRecordSizeAndCutsGridFloatsWhole) {
  const Flight flight = code_flight(flown(&Squadron::as_twin_arrays, {.fire = 0.04}));
  const auto array =
      ::testing::AllOf(HasSubstr("records of 28 bytes"), HasSubstr("a key, 3 floats"));
  EXPECT_THAT(flight.found.parts,
              ElementsAre(HasSubstr("4 bytes"), array, HasSubstr("4 bytes"), array));
}

TEST(Inference, FindsAnArrayOfFourRecordsAndALoneStruct) {
  EXPECT_THAT(code_flight(flown(&Squadron::as_integers, {.planes = 4})).found.parts,
              ElementsAre(HasSubstr("4 records of 28 bytes")));
  EXPECT_THAT(code_flight(flown(&Squadron::as_telemetry)).found.parts,
              ElementsAre(HasSubstr("a struct of 76 bytes")));
}

TEST(Inference, FloatsInHundredthsCostWhatTheirIntegersDo) {
  const Flight flight = code_flight(flown(&Squadron::as_hundredths));
  EXPECT_THAT(flight.found.parts, ElementsAre(HasSubstr("6 floats in steps of 0.01")));
  EXPECT_LT(flight.bytes, code_flight(flown(&Squadron::as_integers)).bytes + 1);
}

TEST(Inference, RotationsFollowFromTheirSpin) {
  const double integers = code_flight(flown(&Squadron::as_smallest_three)).bytes;
  for (const auto format :
       {&Squadron::as_quaternions, &Squadron::as_smallest_three, &Squadron::as_unpacked}) {
    const Frames frames = flown(format);
    const Flight flight = code_flight(frames);
    EXPECT_THAT(flight.found.parts, ElementsAre(HasSubstr("a quaternion with its spin")));
    EXPECT_LT(flight.bytes, 0.8 * code_flight(frames, 1).bytes);
    if (format == &Squadron::as_unpacked) {
      EXPECT_LT(flight.bytes, integers + 4);
    }
  }
}

TEST(Inference, RecordsMayBeUpdatedAtTheirOwnTimes) {
  for (const auto format : {&Squadron::as_integers, &Squadron::as_twin_arrays}) {
    const Frames frames = flown(format, {.planes = 16, .is_ragged = true});
    EXPECT_LT(code_flight(frames).bytes,
              (format == &Squadron::as_integers ? 0.5 : 1.01) * code_flight(frames, 1).bytes);
  }
}

TEST(Inference, ProtobufAndMessagePackCostTheSame) {
  const Flight protobuf = code_flight(flown(&Squadron::as_protobuf, {.fire = 0.03}));
  const Flight msgpack = code_flight(flown(&Squadron::as_msgpack, {.fire = 0.03}));
  EXPECT_EQ(protobuf.found.format, "Protobuf");
  EXPECT_EQ(msgpack.found.format, "MessagePack");
  EXPECT_THAT(protobuf.found.parts.back(), HasSubstr("3 fields with a velocity"));
  EXPECT_NEAR(protobuf.bytes / msgpack.bytes, 1, 0.1);
}

TEST(Inference, WhatWasFoundServesAsASchema) {
  for (const auto format : {&Squadron::as_packed, &Squadron::as_unpacked, &Squadron::as_protobuf}) {
    const Frames frames = flown(format, {.fire = 0.03});
    const Flight flight = code_flight(frames);
    const schema::Schema schema{"found", flight.found.kinds};
    ASSERT_EQ(schema::find_fault(schema), "");
    schema::Tables tables;
    for (const Buffer& frame : frames)
      ASSERT_TRUE(split_frame(schema, Direction::to_client, frame, tables));
    EXPECT_LT(bytes_under(schema, frames), 1.03 * flight.bytes + 1);
  }
}

TEST(Inference, ASchemaThatFitsButSaysNothingIsSetAside) {
  const schema::Table bytes{
      .fields = {{.size_bytes = 1}}, .record_bytes = 1, .count = schema::Count::rest};
  for (const Frames& frames :
       {flown(&Squadron::as_protobuf), Fleet(8, 1).fly(&Fleet::as_json, 60)}) {
    EXPECT_LT(bytes_under({"bytes", {{.tables = {bytes}}}}, frames),
              1.03 * code_flight(frames).bytes + 0.5);
  }
}

TEST(Inference, AVerdictFromAQuietStartIsRevisedWhenTheGameBegins) {
  const Frames game = flown(&Squadron::as_packed);
  Frames frames(200, game[0]);
  frames.insert(frames.end(), game.begin(), game.end());
  EXPECT_THAT(code_flight(frames).found.parts.back(), HasSubstr("with a velocity"));
}

std::string as_hex(Bytes bytes) {
  std::string text = bytes.empty() ? "-" : "";
  for (const uint8_t byte : bytes)
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return text;
}

uint32_t fnv_digest(Bytes bytes) {
  uint32_t digest = 2166136261;
  for (const uint8_t byte : bytes) digest = (digest ^ byte) * 16777619;
  return digest;
}

// SNAPRELAY_VECTORS names a folder to write these streams to, in the form of tests/codec/golden.
TEST(Inference, StreamsWithStoredAndDamagedFramesRoundTrip) {
  const schema::Schema found{"found", code_flight(flown(&Squadron::as_integers)).found.kinds};
  std::string fault;
  const auto profile = Profile::from_schema(found, fault);
  const std::vector<std::tuple<const char*, Frames, const Profile*>> streams = {
      {"packed", flown(&Squadron::as_packed, {.fire = 0.02}), nullptr},
      {"hundredths", flown(&Squadron::as_hundredths, {.is_ragged = true}), nullptr},
      {"quaternions", flown(&Squadron::as_quaternions, {.planes = 5}), nullptr},
      {"smallest_three", flown(&Squadron::as_smallest_three, {.planes = 5}), nullptr},
      {"unpacked", flown(&Squadron::as_unpacked, {.planes = 5}), nullptr},
      {"protobuf", flown(&Squadron::as_protobuf, {.fire = 0.02}), nullptr},
      {"msgpack", flown(&Squadron::as_msgpack, {.fire = 0.02}), nullptr},
      {"columnwise", Fleet(130, 1).fly(&Fleet::as_structs, 4), nullptr},
      {"schema", flown(&Squadron::as_integers, {.planes = 5, .is_ragged = true}), profile.get()}};
  const char* folder = std::getenv("SNAPRELAY_VECTORS");
  for (const auto& [name, frames, own_profile] : streams) {
    std::ofstream file;
    if (folder != nullptr) file.open(std::string(folder) + "/" + name + ".txt");
    if (own_profile != nullptr) file << "profile " << as_hex(own_profile->bytes()) << '\n';
    Channel channel(1, own_profile);
    Random random(1);
    const size_t count = std::min<size_t>(frames.size(), 70);
    size_t as_records = 0;
    for (size_t at = 0; at < count; ++at) {
      Buffer frame = frames[at];
      if (at > 55) frame[random.below(frame.size())] ^= 0x55;
      if (at == 62) frame.pop_back();
      const auto distance = static_cast<uint32_t>(1 + at % 7 / 4);
      const Sent& sent = at == 50 ? channel.store(frame, distance) : channel.send(frame, distance);
      as_records += sent.method != Method::bytes;
      file << (sent.form == Form::coded ? "coded " : "stored ") << distance << ' '
           << fnv_digest(frame) << ' ' << fnv_digest(body_of(sent.state)) << ' '
           << as_hex(sent.payload) << '\n';
    }
    EXPECT_GT(as_records, count * 4 / 7) << name;
  }
}

}  // namespace
}  // namespace snaprelay::codec::testing
