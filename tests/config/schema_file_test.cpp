#include "config/schema/file.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "config/schemas.hpp"

namespace snaprelay::config {
namespace {

using schema::Meaning;

TEST(SchemaFile, TheGuidesExampleMeansWhatItSays) {
  std::stringstream guide;
  guide << std::ifstream(SNAPRELAY_SOURCE_DIR "/docs/schemas.md").rdbuf();
  const std::string text = guide.str();
  const size_t start = text.find("version: 1");
  const schema::Schema schema =
      parse_schema(text.substr(start, text.find("```", start) - start), "guide");

  ASSERT_EQ(schema.kinds.size(), 3U);
  EXPECT_EQ(schema.kinds[2].direction, Direction::to_server);
  const schema::Table& players = schema.kinds[0].tables.at(1);
  EXPECT_EQ(players.record_bytes, 45U);
  EXPECT_EQ(players.key, 0);
  EXPECT_EQ(players.fields[2].name, "position[1]");
  EXPECT_EQ(players.fields[2].component, 1);
  EXPECT_EQ(players.fields[2].rate_field, 5);
  EXPECT_EQ(players.fields[2].teleport_distance, 50);
  EXPECT_EQ(players.fields[7].period, 65536);

  Buffer frame(6 + 2 * 45);
  frame[0] = 1;
  frame[5] = 2;
  EXPECT_EQ(matched(schema, frame), "snapshot");
  frame[5] = 3;
  EXPECT_EQ(matched(schema, frame), "");
  frame[0] = 2;
  EXPECT_EQ(matched(schema, frame), "chat");
}

TEST(SchemaFile, ShippedSchemasLoadAndCrossTheLinkUnchanged) {
  size_t files = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(SNAPRELAY_SOURCE_DIR "/config/schemas")) {
    const Buffer bytes = wire_form(load_schema(file.path()));
    Reader in(bytes);
    EXPECT_EQ(wire_form(schema::read_schema(in).value()), bytes) << file.path();
    ++files;
  }
  EXPECT_GE(files, 2U);
  const auto quake = load_schema(SNAPRELAY_SOURCE_DIR "/config/schemas/quake3.yaml");
  EXPECT_NE(matched(quake, Buffer(468 + 7 * 208)), "");
  EXPECT_EQ(matched(quake, Buffer(469 + 7 * 208)), "");
  EXPECT_NE(
      matched(load_schema(SNAPRELAY_SOURCE_DIR "/config/schemas/cubes.yaml"), Buffer(901 * 32)),
      "");
}

TEST(SchemaFile, NumbersAreReadInTheirWidthAndByteOrder) {
  const auto fields = kind_of({"a: u16", "b: u16be", "c: u24", "d: i24be", "low: u3", "high: u13",
                               "top: u4be", "bottom: u20be"})
                          .tables.at(0)
                          .fields;
  const Buffer record = {1, 2, 1, 2, 1, 2, 3, 1, 2, 3, 0x0d, 0x01, 0xab, 0xcd, 0xef};
  const std::vector<uint64_t> values = {0x201, 0x102, 0x30201, 0x10203, 5, 0x21, 0xa, 0xbcdef};
  Buffer rebuilt(record.size());
  for (size_t i = 0; i < values.size(); ++i) {
    EXPECT_EQ(schema::load_bits(fields.at(i), record.data()), values[i]) << fields[i].name;
    schema::store_bits(fields[i], rebuilt.data(), values[i]);
  }
  EXPECT_EQ(rebuilt, record);
}

TEST(SchemaFile, MessagesAreToldApartByTagOrSize) {
  const schema::Schema schema = parse_schema(R"(
version: 1
byte_order: big
to_client:
  query: {magic: 'bytes[2] tag="Q!"', text: 'bytes[rest]'}
  event: {sequence: u8, kind: u4 tag=9, channel: u4, code: u16 tag=0x102}
  ping: u32
  pong: u64
)",
                                             "s.yaml");
  EXPECT_EQ(matched(schema, {'Q', '!'}), "query");
  EXPECT_EQ(matched(schema, {'Q', '!', 0, 0}), "query");
  EXPECT_EQ(matched(schema, {7, 0x93, 1, 2}), "event");
  EXPECT_EQ(matched(schema, {7, 0x83, 1, 2}), "ping");
  EXPECT_EQ(matched(schema, Buffer(8)), "pong");
  EXPECT_EQ(matched(schema, {}), "");
}

TEST(SchemaFile, ASharedHeaderTakesEachMessagesTag) {
  const schema::Schema schema = parse_schema(R"(
version: 1
types:
  header: {magic: u8 tag=0xaa, msgType: u8}
to_client:
  ping: header tag.msgType=1
  event: {head: header tag.msgType=2, has_code: u1, unused: u7, code: 'u16[has_code]'}
)",
                                             "s.yaml");
  EXPECT_EQ(matched(schema, {0xaa, 1}), "ping");
  EXPECT_EQ(matched(schema, {0xab, 1}), "");
  EXPECT_EQ(matched(schema, {0xaa, 2}), "");
  EXPECT_EQ(matched(schema, {0xaa, 2, 0xfe}), "event");
  EXPECT_EQ(matched(schema, {0xaa, 2, 0xff, 0, 0}), "event");
}

TEST(SchemaFile, RecordsHoldArraysOfTheirOwnAndATrailerFollowsTheRest) {
  const schema::Schema schema = parse_schema(
      message_of({"units[rest]:", "  id: u8 key", "  name: bytes[u8]", "  health: u8", "crc: u16"}),
      "s.yaml");
  EXPECT_EQ(matched(schema, {1, 2, 'a', 'b', 99, 2, 0, 50, 0xcc, 0xcc}), "state");
  EXPECT_EQ(matched(schema, {0xcc, 0xcc}), "state");
  EXPECT_EQ(matched(schema, {1, 3, 'a', 'b', 99, 0xcc, 0xcc}), "");
}

TEST(SchemaFile, HintsMakeVectorsAndFillInSmoothing) {
  const auto fields = kind_of({"ball_x: f32 position bounds=0..800", "ball_y: f32 position",
                               "largest: u2 quaternion_largest", "turn: u10[3] quaternion",
                               "yaw: f32 angle=degrees", "lives: u8 teleport", "player: u8 owner",
                               "input: u32 last_input"})
                          .tables.at(0)
                          .fields;
  ASSERT_EQ(fields.size(), 10U);
  EXPECT_EQ(fields[0].bounds.value().max, 800);
  EXPECT_EQ(fields[1].component, 1);
  EXPECT_EQ(fields[1].smoothing, schema::Smoothing::linear);
  EXPECT_EQ(fields[5].meaning, Meaning::quaternion);
  EXPECT_EQ(fields[5].bounds.value().max, 1023);
  EXPECT_EQ(fields[6].period, 360);
  EXPECT_EQ(fields[7].role, schema::Role::teleport);
  EXPECT_EQ(fields[8].role, schema::Role::owner);
  EXPECT_EQ(fields[9].role, schema::Role::last_input);
}

TEST(SchemaFile, SpellingAndLineEndsChangeNothing) {
  const Buffer plain =
      wire_form(parse_schema(message_of({"p: f32[2] position bounds=0..8,-1..6"}), "a"));
  for (const std::string& text :
       {message_of({"p: F32[ 2 ], Position, bounds = 0 .. 8, -1 .. 6  # metres"}),
        std::string("\xef\xbb\xbfversion: 1\r\nto_client:\r\n  state:\r\n"
                    "    p: \"f32[2] position bounds=0..8,-1..6\"\r\n")}) {
    EXPECT_EQ(wire_form(parse_schema(text, "b")), plain) << text;
  }
}

TEST(SchemaFile, AnErrorGivesFileLineColumnAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {message_of({"x: f32 postion"}), R"(4:12: unknown hint "postion"; did you mean "position"?)"},
      {message_of({"x: \"f32 postion\""}), R"(4:13: unknown hint "postion")"},
      {message_of({"x: uint16_t"}), R"(4:8: unknown type "uint16_t"; did you mean "u16"?)"},
      {message_of({"count: u8", "x: u8[cuont]"}),
       R"(5:11: no earlier field is called "cuont"; did you mean "count"?)"},
      {message_of({"n: f32", "x: u8[n]"}), "5:11: a count must be one integer"},
      {message_of({"x: u3", "y: f32"}), R"(4:5: the bit fields from "x" on must add up)"},
      {message_of({"x: u8 tag=256"}), "4:15: 256 does not fit in 8 bits"},
      {message_of({"x: f32 key"}), R"(4:12: "key" is for integers)"},
      {message_of({"x: f32 angle"}), "4:12: a float angle needs its unit"},
      {message_of({"x: f32[3] quaternion"}), "4:15: a quaternion has four components"},
      {message_of({"x: f32 bounds=9..1"}), "4:19: in \"9..1\", the lower bound must come first"},
      {message_of({"x: f32[3] position rate=v", "v: f32[2]"}), R"(4:29: "v" has 2 components)"},
      {message_of({"x: u8[rest]", "y: u8[rest]"}), "5:11: only fields of fixed size can follow"},
      {message_of({"x: u8[0]"}), "4:11: a length must be from 1"},
      {message_of({"x: u8[3"}), "4:12: expected \"]\""},
      {message_of({"x:"}), R"(4:5: "x" needs a type)"},
      {message_of({"x: u64[9000]"}), "4:5: with \"x[]\", the message outgrows a datagram"},
      {message_of({"e[2]:", "  a: u8 key", "  b: u8 key"}), "6:13: a record has one key"},
      {"version: 1\ntypes:\n  a: {b: a}\n", R"(3:10: type "a" contains itself)"},
      {"version: 1\ntypes: {h: {type: u8}}\nto_client: {m: h tag.tpye=1}\n",
       R"(3:18: the struct has no field "tpye"; did you mean "type"?)"},
      {message_of({"x: u8 tag 1"}), "4:15: a hint's value follows \"=\""},
      {message_of({"x: u8 // score"}), "4:11: a comment starts with \"#\""},
      {message_of({"x: Vector3"}), R"(4:8: unknown type "Vector3"; did you mean "f32[3]"?)"},
      {"version: 1\nto_client:\n  a: u8 tag=65\n  b: u8 tag=\"A\"\n",
       R"(4:3: every "b" would be taken for "a")"},
      {message_of({"x: s16"}), R"(4:8: unknown type "s16"; did you mean "i16"?)"},
      {"version: 1\nto_server:\n  x: u8\n  y: u8\n",
       R"(4:3: every "y" would be taken for "x", which has the same size; give each a tag of its )"
       "own, or indent fields under a message's name"},
      {"version: 3\nnew_key: 1\n", "1:10: this is a version 3 schema"},
      {"to_client: {a: u8}\n", "1:1: a schema starts with \"version: 1\""},
      {"version: 1\n", "1:1: a schema needs a message"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(schema_error(text).substr(0, 7 + expected.size()), "s.yaml:" + expected) << text;
  }
}

TEST(SchemaFile, TypesThatMultiplyOrNestWithoutEndAreRefused) {
  std::string doubling = "version: 1\nto_client: {m: t20}\ntypes:\n  t0: u8\n";
  std::string chain = "version: 1\nto_client: {m: t0}\ntypes:\n  t5000: u8\n";
  for (int i = 0; i < 5000; ++i) {
    const std::string type = "t" + std::to_string(i);
    const std::string next = "t" + std::to_string(i + 1);
    if (i < 20)
      doubling.append("  ").append(next).append(": {a: " + type).append(", b: " + type + "}\n");
    chain.append("  ").append(type).append(": ").append(next).append("\n");
  }
  EXPECT_NE(schema_error(doubling).find("too many fields"), std::string::npos);
  EXPECT_NE(schema_error(chain).find("nested more than 24 deep"), std::string::npos);
}

}  // namespace
}  // namespace snaprelay::config
