#include <fstream>
#include <sstream>

#include "codec/channel.hpp"
#include "codec/format/state.hpp"
#include "codec/traffic.hpp"
#include "codec/yard.hpp"
#include "link/offline/trainer.hpp"

// docs/bitstream.md describes the files in golden/.
namespace snaprelay::codec::testing {
namespace {

std::string golden_hex(Bytes bytes) {
  std::string text = bytes.empty() ? "-" : "";
  for (const uint8_t byte : bytes)
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return text;
}

/// FNV-1a, which a second decoder can compute in three lines.
uint32_t golden_digest(Bytes bytes) {
  uint32_t digest = 2166136261;
  for (const uint8_t byte : bytes) digest = (digest ^ byte) * 16777619;
  return digest;
}

void expect_golden(const std::string& name, const Frames& frames, const Profile* profile = nullptr,
                   bool stores_some = false) {
  std::ostringstream text;
  if (profile != nullptr) text << "profile " << golden_hex(profile->bytes()) << '\n';
  Channel channel(1, profile);
  for (size_t i = 0; i < frames.size(); ++i) {
    const auto distance = static_cast<uint32_t>(1 + i % 7 / 3);
    const Sent& sent = stores_some && i % 3 == 2 ? channel.store(frames[i], distance)
                                                 : channel.send(frames[i], distance);
    text << (sent.form == Form::coded ? "coded " : "stored ") << distance << ' '
         << golden_digest(frames[i]) << ' ' << golden_digest(body_of(sent.state)) << ' '
         << golden_hex(sent.payload) << '\n';
  }
  const std::string path = SNAPRELAY_SOURCE_DIR "/tests/codec/golden/" + name + ".txt";
  std::ostringstream golden;
  golden << std::ifstream(path).rdbuf();
  EXPECT_TRUE(golden.str() == text.str()) << "the encoder no longer writes " << path;
}

std::shared_ptr<const Profile> golden_profile(Fleet::Format format, TrainingOptions options) {
  link::Trainer trainer(std::move(options));
  for (const Buffer& frame : Fleet(5, 9).fly(format, 20))
    trainer.add(Direction::to_client, frame, {});
  std::string fault;
  return trainer.finish(fault);
}

TEST(Golden, BytesOfMovingNumbers) {
  expect_golden("bytes_numbers", Fleet(12, 1).fly(&Fleet::as_tagged, 60));
}

TEST(Golden, BytesOfABitStream) {
  expect_golden("bytes_bit_stream", Fleet(30, 2).fly(&Fleet::as_bit_stream, 40));
}

TEST(Golden, BytesAtTheExtremes) {
  Random random(3);
  const Buffer stored = noise(random, 260);
  Buffer coarse = noise(random, 2400);
  for (uint8_t& byte : coarse) byte &= 3;
  Buffer drifted = coarse;
  for (size_t i = 0; i < drifted.size(); i += 1 + i % 3) drifted[i] += 1 + random.below(2);
  expect_golden("bytes_extremes",
                {{}, stored, stored, {7}, Buffer(200, 0xff), {}, stored, coarse, drifted});
}

TEST(Golden, BytesUnderAProfile) {
  expect_golden("bytes_profile", Fleet(5, 4).fly(&Fleet::as_json, 12),
                golden_profile(&Fleet::as_json, {.include_content = true}).get());
}

TEST(Golden, InferredRecords) {
  const Frames frames = Fleet(40, 5).fly(&Fleet::as_structs, 20);
  ASSERT_EQ(Channel().send(frames[0]).method, Method::inferred);
  expect_golden("records_inferred", frames);
}

TEST(Golden, InferredBodies) {
  expect_golden("records_inferred_bodies", Yard(40, 0, 2).play(&Yard::packed_crates, 50));
}

TEST(Golden, RecordsOfBodiesAndFloatsThatTurnToNoise) {
  Yard yard(16, 13, 8);
  Frames frames = yard.play(&Yard::snapshot, 90);
  Random random(8);
  for (size_t at = 65; at < frames.size(); ++at) {
    for (int count = 0; count < 12; ++count) {
      const size_t place = random.below(frames[at].size());
      frames[at][place] ^= 1 << random.below(8);
    }
  }
  std::string fault;
  expect_golden("records_physics", frames, Profile::from_schema(yard.schema(), fault).get());
}

TEST(Golden, RecordsThatAreStored) {
  Yard yard(2, 5, 9);
  Frames frames = yard.play(&Yard::snapshot, 120);
  schema::Schema schema = yard.schema();
  // The first drone leaves now and then, which shifts the rest.
  for (size_t at = 40; at < frames.size(); at += 7) {
    frames[at].erase(frames[at].begin() + 16 + 2 * 32, frames[at].begin() + 16 + 2 * 32 + 23);
  }
  std::string fault;
  expect_golden("records_stored", frames, Profile::from_schema(schema, fault).get(), true);
  schema.kinds[0].tables[2].key.reset();
  frames.resize(60);
  expect_golden("records_stored_keyless", frames, Profile::from_schema(schema, fault).get(), true);
}

TEST(Golden, RecordsOfATrainedSchemaAndAMiss) {
  Frames frames = Fleet(12, 6).fly(&Fleet::as_records, 40);
  frames[20].pop_back();
  expect_golden("records_schema", frames,
                golden_profile(&Fleet::as_records, {Fleet::schema()}).get());
}

}  // namespace
}  // namespace snaprelay::codec::testing
