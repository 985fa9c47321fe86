#include "config/transforms.hpp"

namespace snaprelay::config {
namespace {

using testing::HasSubstr;

schema::Schema msgpack_of(std::initializer_list<std::string> lines) {
  return schema_of("format: msgpack", lines);
}

TEST(MessagePack, AnIntegerHasOneValueInEveryForm) {
  const auto schema = msgpack_of({"a: i32"});
  for (const std::string form : {"05", "cc05", "cd0005", "ce00000005", "cf0000000000000005", "d005",
                                 "d10005", "d30000000000000005"}) {
    EXPECT_EQ(values_in(schema, "91" + form), "5") << form;
  }
  EXPECT_EQ(values_in(schema, "91 e0"), "-32");
  EXPECT_EQ(values_in(schema, "91 d1ff7f"), "-129");
  EXPECT_THAT(values_in(schema, "91 cfffffffffffffffff"),
              HasSubstr("\"a\" has a value outside its type"));
  EXPECT_EQ(changed(schema, "91 cc05", [](auto& tables) { set_word(tables[0], 0, -200); }),
            bytes_of("91 d1ff38"));
}

TEST(MessagePack, AFloatMayComeWiderOrAsAnInteger) {
  const auto schema = msgpack_of({"a: f32", "b: f64"});
  EXPECT_EQ(values_in(schema, "92 cb3ff8000000000000 ca3fc00000"), "1.5 1.5");
  EXPECT_EQ(values_in(schema, "92 fd cd0100"), "-3 256");
  EXPECT_EQ(values_in(schema, "92 ca80000000 c0"), "-0 0");
  EXPECT_THAT(values_in(schema, "92 cb3fb999999999999a 00"), HasSubstr("outside its type"));
  EXPECT_EQ(changed(schema, "91 02", [](auto& tables) { set_word(tables[0], 0, 0x3fc00000); }),
            bytes_of("91 ca3fc00000"));
}

TEST(MessagePack, AStructIsAnArrayOrAMapWithAnyHeader) {
  const auto schema = msgpack_of({"id: u8", "on: bool field=7", "name: string field=\"a b\""});
  for (const char* frame : {"93 01 c3 a2'al'", "dc0003 01 c3 d902'al'", "94 01 c3 c402'al' 9190",
                            "83 a2'id' 01 07 c3 a3'a b' a2'al'",
                            "de0004 a2'id' 01 a1'z' d5010203 07 c3 a3'a b' a2'al'"}) {
    EXPECT_EQ(values_in(schema, frame), "1 1 al") << frame;
  }
  EXPECT_EQ(values_in(schema, "81 07 c3"), "0 1 ");
  EXPECT_THAT(values_in(schema, "81 08 c3"), HasSubstr("none of its fields"));
  EXPECT_THAT(values_in(schema, "93 01 c3 02"), HasSubstr("\"name\" has another type"));
}

TEST(MessagePack, ArraysAndMapsOfRecordsAreTables) {
  const auto schema = msgpack_of(
      {"type: string tag=\"snap\"", "ships[] map=u16:", "  at: i32[2] position", "extra: any[]"});
  const char* frame = "93 a4'snap' 82 07 91 92 01 02 08 91 92 03 04 90";
  EXPECT_EQ(values_in(schema, frame), "snap | 7 1 2, 8 3 4");
  EXPECT_EQ(changed(schema, frame, [](auto& tables) { tables[1].resize(tables[1].size() / 2); }),
            bytes_of("93 a4'snap' 81 07 91 92 01 02 90"));
  EXPECT_EQ(values_in(schema, "93 a5'snaps' 80 90"), "it has no message's tag");
}

TEST(MessagePack, DepthAndHugeCountsCostNoMoreThanTheirBytes) {
  const auto schema = msgpack_of({"a: u8", "b: u8[]"});
  Buffer deep = bytes_of("93 01 90");
  deep.insert(deep.end(), 60000, 0x91);
  deep.push_back(0);
  EXPECT_EQ(values_in(schema, deep), "1");
  EXPECT_THAT(values_in(schema, "92 01 ddffffffff"), HasSubstr("\"b\" is cut off"));
}

}  // namespace
}  // namespace snaprelay::config
