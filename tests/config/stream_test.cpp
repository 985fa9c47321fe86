#include <fstream>
#include <sstream>

#include "config/transforms.hpp"
#include "schema/versions.hpp"

namespace snaprelay::config {
namespace {

using testing::HasSubstr;

TEST(Streams, VarintsFitOnlyInTheirShortestForm) {
  const auto schema = schema_of("", {"a: varint", "b: zigzag", "c: varint64"});
  EXPECT_EQ(values_in(schema, "ac02 03 ffffffffffffffffff01"), "300 -2 18446744073709551615");
  EXPECT_THAT(values_in(schema, "8000 03 00"), HasSubstr("\"a\" is not a varint in its shortest"));
  EXPECT_THAT(values_in(schema, "8080808010 03 00"),
              HasSubstr("\"a\" has a value outside its type"));
  EXPECT_THAT(values_in(schema, "00 00 00 00"), HasSubstr("ends before the datagram does"));
}

TEST(Streams, BitsFillBytesFromEitherEndAndKeepTheirPadding) {
  const std::initializer_list<std::string> fields = {"a: u3", "b: i7", "c: u16", "d: f32"};
  EXPECT_EQ(values_in(schema_of("bit_order: lsb_first", fields), "fd d3 48 00 00 00 ff a8"),
            "5 -1 4660 1.5");
  EXPECT_EQ(values_in(schema_of("bit_order: msb_first", fields), "bf c4 8d 0f f0 00 00 15"),
            "5 -1 4660 1.5");
  EXPECT_EQ(values_in(schema_of("bit_order: msb_first\nbyte_order: little", {"a: u1", "b: u16"}),
                      "9a 09 00"),
            "1 4660");
  EXPECT_THAT(schema_error(message_of(fields)), HasSubstr("set bit_order"));
}

TEST(Streams, AnOptionalFieldIsThereWhenItsValueNeedsIt) {
  const auto schema =
      schema_of("", {"health: u7 optional default=100", "speed: u7 min=-64 optional"});
  EXPECT_EQ(values_in(schema, "00"), "100 0");
  EXPECT_EQ(values_in(schema, "c9 81"), "100 0");
  EXPECT_EQ(values_in(schema, "0b 01"), "5 -64");
  EXPECT_EQ(changed(schema, "00", [](auto& tables) { set_word(tables[0], 0, 5); }),
            bytes_of("0b 00"));
  EXPECT_EQ(
      values_in(schema, changed(schema, "00", [](auto& tables) { set_word(tables[0], 1, 999); })),
      "100 63");
}

TEST(Streams, ANarrowClockWrapsAtItsOwnWidthAndNotItsColumns) {
  const auto schema = schema_of("bit_order: lsb_first",
                                {"tick: u10 clock=60Hz", "input: u7 last_input", "yaw: i9 angle"});
  const std::vector<schema::Field>& fields = schema.kinds[0].tables[0].fields;
  EXPECT_EQ(fields[0].period, 1024);
  EXPECT_EQ(fields[1].period, 128);
  EXPECT_EQ(fields[2].bounds.value_or(schema::Range{}).min, -256);
}

TEST(Streams, ConditionsTestEarlierFields) {
  const auto schema = schema_of("", {"flags: u8", "a: u8 if=flags&2", "b: u8 else",
                                     "c: u8 if=!flags", "d: u8 if=flags!=0,1"});
  EXPECT_EQ(values_in(schema, "02 0a 0d"), "2 10 0 0 13");
  EXPECT_EQ(values_in(schema, "00 0b 0c"), "0 0 11 12 0");
}

TEST(Streams, EachLargeCaseHasATableKeyedLikeItsRecord) {
  const auto schema =
      schema_of("types: {car: {x: u8, y: u8, z: u8, w: u8}}",
                {"items[rest]:", "  id: u8 key", "  type: u8", "  car: car if=type==1,2",
                 "  coin: u8 if=type==3", "  other: u16 else"});
  EXPECT_EQ(values_in(schema, "07 01 01020304  07 03 09  08 00 0100  09 02 05060708"),
            "7 1 0 0, 7 3 9 0, 8 0 0 1, 9 2 0 0 | 1 2 3 4, 5 6 7 8");
  EXPECT_TRUE(schema.kinds[0].tables.at(2).key);
}

TEST(Streams, StringsHaveALengthOrAZero) {
  const auto schema = schema_of("", {"a: string[zero]", "b: string[varint] inline=2", "n: u8",
                                     "c: string[n]", "d: string[rest]", "sum: u8"});
  EXPECT_EQ(values_in(schema, "'ann' 00 05 'bobby' 02 'cy' 'dee' 07"), "ann bo cy dee 7");
  EXPECT_EQ(values_in(schema, "00 00 00 07"), "7");
  EXPECT_THAT(values_in(schema, "'ann'"), HasSubstr("\"a\" is cut off"));
}

TEST(Streams, CountsSizesAndOffsetsFollowTheRecords) {
  const auto schema = schema_of("", {"size: u8", "n: u8", "at: u8[n] offsets_of=items",
                                     "items[n] size=size:", "  id: varint", "  more: u8[rest]"});
  const char* frame = "05 02 00 03  01 0a 0b  02 0c";
  EXPECT_EQ(values_in(schema, frame), "1, 2 | 10, 11, 12");
  EXPECT_EQ(changed(schema, frame, [](auto& tables) { set_word(tables[1], 0, 128); }),
            bytes_of("06 02 00 04  8001 0a 0b  02 0c"));
  EXPECT_EQ(changed(schema, frame,
                    [](auto& tables) {
                      tables[1].resize(8);
                      tables[2].resize(8);
                    }),
            bytes_of("03 01 00  01 0a 0b"));
  EXPECT_THAT(values_in(schema, "05 02 01 03  01 0a 0b  02 0c"), HasSubstr("not at its offset"));
}

TEST(Streams, AnArrayCannotOutgrowItsCount) {
  const auto schema = schema_of("bit_order: lsb_first", {"items: u3[u2]"});
  EXPECT_EQ(values_in(schema, "05"), "1");
  EXPECT_EQ(changed(schema, "05", [](auto& tables) { tables[1].resize(12); }), bytes_of("07 00"));
  EXPECT_EQ(changed(schema, "05", [](auto& tables) { tables[1].resize(16); }), Buffer{});
}

TEST(Streams, AnArrayMayEndAtAMarkOrAtAVarintSize) {
  const auto schema =
      schema_of("", {"a[] until=255:", "  id: u8", "  x: u8", "b: u8[rest] size=varint", "c: u8"});
  EXPECT_EQ(values_in(schema, "01 ff 02 03 ff  02 04 05  06"), "6 | 1 255, 2 3 | 4, 5");
  EXPECT_EQ(changed(schema, "ff 00 06", [](auto& tables) { tables[2].resize(4 * 128); }).size(),
            132U);
}

TEST(Streams, Version1GetsEveryMessageThatHasAFixedLayout) {
  const schema::Schema schema = parse_schema(R"(
version: 2
bit_order: lsb_first
to_client:
  bits: {type: u3 tag=1, x: u9}
  bytes: {type: u3 tag=2, x: u13}
  chat: {type: u8 tag=3, text: "string[u8]"}
)",
                                             "s.yaml");
  EXPECT_EQ(matched(schema, bytes_of("01 00")), "bits");
  EXPECT_EQ(matched(schema, bytes_of("02 00")), "bytes");
  EXPECT_EQ(values_in(schema, "04 00"), "it has no message's tag");
  EXPECT_THAT(schema::version_1_losses(schema),
              testing::ElementsAre(HasSubstr("\"bits\" is coded as if there were no schema")));
  const schema::Schema old = schema::for_version_1(schema);
  EXPECT_EQ(old.kinds.size(), 2U);
  EXPECT_EQ(wire_form(old)[0], 1);
  EXPECT_EQ(wire_form(schema)[0], 2);
}

TEST(Streams, AFieldOfVersion1MayBeNamedLikeANewType) {
  EXPECT_FALSE(
      kind_of({"varint: u8", "zero: u8", "a: u8[varint]", "b: bytes[zero]"}).serialisation);
}

TEST(Streams, MistakesAreNamedWhereTheyAre) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a: u8 if=tpye==1", "5:14: no earlier field is called \"tpye\"; did you mean \"type\"?"},
      {"a: u8 if=type>1", "5:14: expected a condition"},
      {"a: u8 else", "5:11: \"else\" must follow"},
      {"a: u8 optinal", "did you mean \"optional\"?"},
      {"a: u8 field=2", "5:11: \"field\" is for a field of a Protobuf"},
      {"a: f32 min=1", "5:12: a minimum has"},
      {"a: string", "5:8: string needs a length"},
      {"a: sint32", "\"format\" chooses those"},
      {"a: varint[] until=0", "must start with an integer of fixed width"},
      {"a: u8[type] offsets_of=nothing", "measures nothing"},
      {"a: u8 protobuf", "5:5: a Protobuf message is a struct"},
  };
  for (const auto& [line, expected] : cases) {
    EXPECT_THAT(schema_error(message_of({"type: u8", line})), HasSubstr(expected));
  }
}

TEST(Streams, TheGuidesExamplesLoad) {
  std::stringstream guide;
  guide << std::ifstream(SNAPRELAY_SOURCE_DIR "/docs/schema-formats.md").rdbuf();
  const std::string text = guide.str();
  const std::string fence = "```yaml\n";
  int examples = 0;
  for (size_t at = 0; (at = text.find(fence + "version", at)) != text.npos; ++examples) {
    at += fence.size();
    EXPECT_EQ(schema_error(text.substr(at, text.find("```", at) - at)), "accepted");
  }
  EXPECT_GT(examples, 0);
}

TEST(Streams, ACountWithNoBytesBehindItIsRefusedAtALimit) {
  const auto schema = schema_of("", {"flag: u8", "items[varint]:", "  x: u8[100] if=flag"});
  EXPECT_THAT(values_in(schema, "00 ffffffff0f"), HasSubstr("too many records"));
}

}  // namespace
}  // namespace snaprelay::config
