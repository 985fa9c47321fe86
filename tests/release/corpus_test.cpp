#include <gtest/gtest.h>

#include <deque>
#include <fstream>
#include <sstream>
#include <string>

#include "codec/codec.hpp"
#include "codec/format/state.hpp"

// What the released encoder wrote, which every later decoder must read. Nothing writes these files.
namespace snaprelay::codec {
namespace {

struct FrozenFile {
  const char* name;
  /// Of the file itself, so that a changed decoder cannot be passed by changing the file.
  uint32_t digest;
  uint8_t version = 1;
};

constexpr FrozenFile kFrozenFiles[] = {
    {"bytes_bit_stream", 4050744676}, {"bytes_extremes", 426627558},
    {"bytes_numbers", 3306486390},    {"bytes_profile", 3819348478},
    {"records_inferred", 3736673345}, {"records_inferred_bodies", 2439722750},
    {"records_physics", 1840848544},  {"records_schema", 836986095},
    {"records_stored", 628946328},    {"records_stored_keyless", 2154918952},
};

constexpr FrozenFile kVersion2Files[] = {
    {"columnwise", 884079409, 2}, {"hundredths", 3158943568, 2},    {"msgpack", 3792454634, 2},
    {"packed", 3849877503, 2},    {"protobuf", 1291312987, 2},      {"quaternions", 2130217687, 2},
    {"schema", 1708610027, 2},    {"smallest_three", 299391737, 2}, {"unpacked", 971824261, 2},
};

uint32_t fnv1a(Bytes bytes) {
  uint32_t digest = 2166136261;
  for (const uint8_t byte : bytes) digest = (digest ^ byte) * 16777619;
  return digest;
}

/// "-" stands for no bytes.
Buffer bytes_of_hex(const std::string& hex) {
  Buffer bytes;
  for (size_t at = 0; at + 2 <= hex.size(); at += 2)
    bytes.push_back(static_cast<uint8_t>(std::stoi(hex.substr(at, 2), nullptr, 16)));
  return bytes;
}

class FrozenCorpus : public ::testing::TestWithParam<FrozenFile> {};

TEST_P(FrozenCorpus, DecodesToTheReleasedFramesAndStates) {
  std::stringstream file;
  const std::string name = GetParam().name;
  const std::string folder = GetParam().version == 1 ? "" : "v2/";
  file << std::ifstream(SNAPRELAY_SOURCE_DIR "/tests/codec/golden/" + folder + name + ".txt")
              .rdbuf();
  const std::string text = file.str();
  ASSERT_EQ(fnv1a(Buffer(text.begin(), text.end())), GetParam().digest) << "the file is frozen";

  std::shared_ptr<const Profile> profile;
  std::string form, hex;
  if (text.starts_with("profile")) {
    std::string fault;
    file >> form >> hex;
    profile = Profile::parse(bytes_of_hex(hex), fault);
    ASSERT_NE(profile, nullptr) << fault;
  }

  Codec decoder(GetParam().version);
  std::deque<State> states;
  uint32_t distance = 0, frame_digest = 0, body_digest = 0;
  while (file >> form >> distance >> frame_digest >> body_digest >> hex) {
    SCOPED_TRACE("frame " + std::to_string(states.size()));
    const State* reference = distance <= states.size() ? &*(states.end() - distance) : nullptr;
    const Basis basis{profile.get(), Direction::to_client, reference};
    Buffer frame;
    State state;
    if (form == "coded") {
      ASSERT_TRUE(decoder.decode(basis, bytes_of_hex(hex), UINT16_MAX, frame, state));
    } else {
      frame = bytes_of_hex(hex);
      decoder.absorb(basis, frame, state);
    }
    ASSERT_EQ(fnv1a(frame), frame_digest);
    ASSERT_EQ(fnv1a(body_of(state)), body_digest);
    states.push_back(std::move(state));
  }
  EXPECT_TRUE(file.eof());
  EXPECT_FALSE(states.empty());
}

INSTANTIATE_TEST_SUITE_P(Version2, FrozenCorpus, ::testing::ValuesIn(kVersion2Files),
                         [](const auto& each) { return std::string(each.param.name); });
INSTANTIATE_TEST_SUITE_P(Version1, FrozenCorpus, ::testing::ValuesIn(kFrozenFiles),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace snaprelay::codec
