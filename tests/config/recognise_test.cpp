#include "schema/recognise/recognise.hpp"

#include "base/random.hpp"
#include "config/schema/text.hpp"
#include "config/transforms.hpp"

namespace snaprelay::config {
namespace {

using testing::HasSubstr;

std::optional<schema::Kind> recognised(const std::vector<std::string>& frames) {
  std::vector<Buffer> buffers(frames.size());
  std::transform(frames.begin(), frames.end(), buffers.begin(), bytes_of);
  return schema::recognise(std::vector<Bytes>(buffers.begin(), buffers.end()));
}

/// The last frame's values by what is found in them all, which a peer and a written schema must
/// both find too.
std::string found_in(const std::vector<std::string>& frames) {
  const std::optional<schema::Kind> kind = recognised(frames);
  if (!kind) return "nothing";
  Buffer wire;
  Writer out(wire);
  schema::write_kind(*kind, out);
  Reader in(wire);
  const std::string values =
      values_in({"", {schema::read_kind(in).value_or(schema::Kind{})}}, frames.back());
  const std::string text = schema_text({"", {*kind}});
  EXPECT_EQ(values_in(parse_schema(text, "written.yaml"), frames.back()), values) << text;
  return std::string(schema::format_name(*kind)) + ": " + values;
}

TEST(Recognition, FindsNestedProtobufMessagesWithTheFieldsOfAllSamples) {
  EXPECT_EQ(
      found_in({"0801 1204 0801 1809 1202 0802", "0802 1209 0801 1205 0d0000c03f 1204 0802 1807"}),
      "Protobuf: 2 | 1 1.5 0, 2 0 7");
}

TEST(Recognition, FindsProtobufStringsMapsAndPackedNumbers) {
  EXPECT_EQ(found_in({"0a02'hi' 1208 0000c03f 00000040 1a03 010203",
                      "0a02'ho' 1208 0000c03f 00004040 1a02 0405"}),
            "Protobuf: ho 1.5 3 | 4, 5");
  EXPECT_EQ(found_in({"0a06 0a02'al' 1003 0a06 0a02'bo' 1000"}), "Protobuf: al 3, bo 0");
  EXPECT_TRUE(recognised({"0a06 0a02'al' 1003 0a06 0a02'bo' 1000"})
                  .value_or(schema::Kind{})
                  .tables.at(1)
                  .key);
}

TEST(Recognition, LooksBehindAHeader) {
  EXPECT_EQ(found_in({"ff07 0801 1002 1803 2004"}), "Protobuf: 255 7 1 2 3 4");
  EXPECT_EQ(found_in({"07 97 01 02 03 04 05 06 07"}), "MessagePack: 7 1 2 3 4 5 6 7");
}

TEST(Recognition, TellsMessagePackRecordsFromTuples) {
  EXPECT_EQ(
      found_in({"93 01 92 01 02 91 92 07 92 03 04", "93 02 92 01 02 92 92 07 92 03 05 92 08 c0"}),
      "MessagePack: 2 1 2 | 7 3 5, 8 0 0");
}

TEST(Recognition, TellsMessagePackDictionariesFromStructs) {
  EXPECT_EQ(found_in({"82 a3'pos' 81 a1'x' 01 a3'vel' 81 a1'x' 02"}), "MessagePack: 1 2");
  EXPECT_EQ(found_in({"82 a2'p7' 81 a1'x' 01 a2'p9' 81 a1'x' cb3ff8000000000000"}),
            "MessagePack: p7 1, p9 1.5");
  EXPECT_EQ(found_in({"82 07 92 01 a2'al' 09 92 02 a2'bo'"}), "MessagePack: 7 1 al, 9 2 bo");
  EXPECT_EQ(found_in({"82 a3'a:b' 01 a4'null' 02"}), "MessagePack: 1 2");
}

TEST(Recognition, LearnsAWritersHabitsSoThatMarksStayConstant) {
  const std::vector<std::string> frames = {"92 d200000001 cb3fb999999999999a", "92 d200012345 07 "};
  const schema::Kind kind =
      recognised({frames[0], frames[0], "92 d200000002 cd0100"}).value_or(schema::Kind{});
  schema::Tables first;
  schema::Tables second;
  ASSERT_TRUE(schema::split_as(kind, bytes_of(frames[0]), first) &&
              schema::split_as(kind, bytes_of(frames[1]), second));
  const schema::Field& marks = kind.tables[0].fields.at(2);
  EXPECT_EQ(schema::load_bits(marks, first.records[0].data()),
            schema::load_bits(marks, second.records[0].data()));
}

TEST(Recognition, CountsWhatLaterFramesAdd) {
  const schema::Kind kind = recognised({"0801 1002 1803 2004"}).value_or(schema::Kind{});
  schema::Tables tables;
  ASSERT_TRUE(schema::split_as(kind, bytes_of("0801 2a02 0801"), tables));
  EXPECT_EQ(tables.unknown_bytes, 4U);
}

TEST(Recognition, AColumnCanBeMarkedAsZigzag) {
  schema::Kind kind = recognised({"0803 1003 1d 00000000"}).value_or(schema::Kind{});
  EXPECT_FALSE(schema::may_be_zigzag(kind, 0, 2));
  schema::mark_zigzag(kind, 0, 1);
  EXPECT_EQ(values_in({"", {kind}}, "0803 1003"), "3 -2 0");
  EXPECT_THAT(schema_text({"", {kind}}), HasSubstr("field_2: sint32"));
}

TEST(Recognition, FindsNothingInNoise) {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Buffer> frames(4, Buffer(100));
    for (Buffer& frame : frames)
      std::generate(frame.begin(), frame.end(), [&] { return random.next(); });
    EXPECT_FALSE(schema::recognise(std::vector<Bytes>(frames.begin(), frames.end())));
  }
}

TEST(Recognition, KeepsWhatIsPastItsLimitsAsBytes) {
  std::string deep = "01";
  std::string arrays;
  for (int i = 0; i < 2000; ++i) deep.insert(0, "91");
  for (int number = 16; number < 2000; ++number) {
    Buffer tag;
    Writer(tag).varint(number << 3);
    for (const uint8_t byte : {tag[0], tag[1], uint8_t{1}, tag[0], tag[1], uint8_t{2}}) {
      arrays += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
  }
  EXPECT_THAT(found_in({deep}), testing::StartsWith("MessagePack: "));
  EXPECT_THAT(found_in({arrays}), testing::StartsWith("Protobuf: 1, 2 | 1, 2"));
}

TEST(Recognition, APeersTreeIsBounded) {
  const auto read_with = [](size_t numbers) {
    Buffer wire = bytes_of("01 41 02");
    Writer(wire).varint(numbers);
    wire.resize(wire.size() + numbers);
    Reader in(wire);
    return schema::read_kind(in);
  };
  EXPECT_FALSE(read_with(schema::kMaxRecognisedNodes));
  EXPECT_TRUE(read_with(schema::kMaxRecognisedNodes - 1));
}

TEST(SchemaText, GivesBackAFixedLayoutWithItsHints) {
  const std::initializer_list<std::string> lines = {
      "type: u3be tag=2",
      "n: u13be",
      "items[n]:",
      "  id: u16 key",
      "  at: f32[2] position rate=v*0.5 step=0.01 bounds=0..9",
      "  v: f16[2] velocity",
      "  yaw: u8 angle",
      "  parts: u8[u8]",
      "pad: bytes[3]"};
  const schema::Kind original = kind_of(lines);
  const schema::Kind again =
      parse_schema(schema_text({"", {original}}), "written.yaml").kinds.at(0);
  const auto nameless = [](schema::Kind kind) {
    for (schema::Table& table : kind.tables) {
      table.name.clear();
      for (schema::Field& field : table.fields) field.name.clear();
    }
    return wire_form({"", {kind}});
  };
  EXPECT_EQ(nameless(again), nameless(original));
}

}  // namespace
}  // namespace snaprelay::config
