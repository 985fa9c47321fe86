#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "config/transforms.hpp"

namespace snaprelay::config {
namespace {

namespace pb = google::protobuf;
using testing::HasSubstr;

schema::Schema protobuf_of(std::initializer_list<std::string> lines) {
  return schema_of("format: protobuf", lines);
}

TEST(Protobuf, EveryScalarTypeHasItsValue) {
  const auto schema = protobuf_of({"a: int32", "b: sint32", "c: uint64", "d: float", "e: double",
                                   "f: sfixed32", "g: bool", "h: string field=16"});
  EXPECT_EQ(values_in(schema,
                      "08 ffffffffffffffffff01 10 05 18 8080808010 25 0000c03f 29 000000000000f83f "
                      "35 feffffff 38 01 8201 02 'hi'"),
            "-1 -3 4294967296 1.5 1.5 -2 1 hi");
}

TEST(Protobuf, AZeroComesBackWrittenOrLeftOut) {
  const auto schema =
      protobuf_of({"a: uint32", "b: uint32 always", "c: uint32[]", "d:", "  x: uint32"});
  for (const char* frame : {"", "08 00", "10 00", "1a 00", "22 00", "22 02 08 00"}) {
    EXPECT_EQ(values_in(schema, frame), "0 0 0") << frame;
  }
  EXPECT_EQ(changed(schema, "08 01 10 01",
                    [](auto& tables) {
                      set_word(tables[0], 0, 0);
                      set_word(tables[0], 1, 0);
                    }),
            bytes_of("10 00"));
}

TEST(Protobuf, UnknownRepeatedAndMisplacedFieldsStayWithTheirRecord) {
  const auto schema = protobuf_of({"items[]:", "  id: uint32 field=2", "  x: uint32 field=4"});
  const char* frame = "0a 0a 0807 1001 1a00 2005 2006  0a 04 2009 1002  7801  0a 02 1003";
  EXPECT_EQ(values_in(schema, frame), "1 5, 0 9");
  EXPECT_EQ(changed(schema, frame, [](auto& tables) { set_word(tables[1], 1, 300); }),
            bytes_of("0a 0b 0807 1001 1a00 20ac02 2006  0a 04 2009 1002  7801  0a 02 1003"));
}

TEST(Protobuf, WhatCannotComeBackExactlyDoesNotFit) {
  const auto schema = protobuf_of({"a: uint32", "b: float[2]"});
  EXPECT_THAT(values_in(schema, "08 8100"), HasSubstr("shortest form"));
  EXPECT_THAT(values_in(schema, "08 01 1b 1c"), HasSubstr("is not Protobuf"));
  EXPECT_THAT(values_in(schema, "0d 00000000"), HasSubstr("\"a\" has another wire type"));
  EXPECT_THAT(values_in(schema, "12 04 00000000"), HasSubstr("\"b[1]\" is cut off"));
  EXPECT_THAT(values_in(schema, "18 01"), HasSubstr("none of its fields"));
}

TEST(Protobuf, MessagesAreToldApartByHeaderRequiredPartOrFewestUnknownBytes) {
  const schema::Schema schema = received(parse_schema(R"(
version: 2
format: protobuf
types: {point: {x: uint32}}
to_client:
  headed: {type: u8 tag=0, body: point protobuf, sum: u8}
  state: {sequence: uint32, state: point required}
  ping: {sequence: uint32}
  chat: {sequence: uint32, text: string field=3}
)",
                                                      "s.yaml"));
  EXPECT_EQ(values_in(schema, "00 0805 09"), "0 5 9");
  EXPECT_EQ(matched(schema, bytes_of("0801 1200")), "state");
  EXPECT_EQ(matched(schema, bytes_of("0801")), "ping");
  EXPECT_EQ(matched(schema, bytes_of("0801 1a01 'x'")), "chat");
  EXPECT_EQ(matched(schema, bytes_of("0801 2001")), "ping");
}

TEST(Protobuf, AMapIsATableKeyedByItsKeys) {
  const auto schema = protobuf_of({"scores: sint32[] map=string"});
  EXPECT_EQ(values_in(schema, "0a 06 0a02 'al' 1003  0a 06 0a02 'bo' 1000"), "al -2, bo 0");
  EXPECT_TRUE(schema.kinds[0].tables[1].key);
}

TEST(Protobuf, TheSpecificationsWorkedFrameGivesItsTables) {
  const auto schema =
      protobuf_of({"tick: uint32", "ships[]:", "  id: uint32", "  x: sint32 field=3"});
  schema::Tables tables;
  ASSERT_TRUE(
      schema::split_as(schema.kinds[0], bytes_of("0807 1206 0801 1009 1803 1202 0800"), tables));
  std::vector<Buffer> records;
  for (const Bytes table : tables.records) records.emplace_back(table.begin(), table.end());
  EXPECT_THAT(
      records,
      testing::ElementsAre(
          bytes_of("07000000 02000000"),
          bytes_of("01000000 feffffff 20000000 06000000  00000000 00000000 10000000 00000000"),
          Buffer{}, bytes_of("0200 0100 1009")));
}

/// The team's own descriptor set, and the real library to write frames by it.
class Descriptors : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(
        pb::TextFormat::ParseFromString(R"(file { name: "g.proto" package: "game" syntax: "proto3"
      message_type { name: "Vec" field { name: "x" number: 1 type: TYPE_FLOAT } field { name: "y" number: 2 type: TYPE_FLOAT } }
      message_type { name: "Ship"
        field { name: "at" number: 2 type_name: "Vec" } field { name: "speed" number: 3 type_name: "Vec" }
        field { name: "id" number: 1 type: TYPE_SINT64 } field { name: "escort" number: 4 type_name: "Ship" }
        field { name: "guns" number: 5 type: TYPE_UINT32 label: LABEL_REPEATED } }
      message_type { name: "World"
        field { name: "ships" number: 1 type_name: "Ship" label: LABEL_REPEATED }
        field { name: "scores" number: 2 type_name: "ScoresEntry" label: LABEL_REPEATED }
        field { name: "motd" number: 3 type: TYPE_STRING }
        nested_type { name: "ScoresEntry" options { map_entry: true }
          field { name: "key" number: 1 type: TYPE_STRING } field { name: "value" number: 2 type: TYPE_INT32 } } } })",
                                        &set_));
    std::filesystem::create_directory(folder_);
    std::ofstream(folder_ / "g.desc") << set_.SerializeAsString();
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  schema::Schema load(const std::string& hints) const {
    return parse_schema(
        "version: 2\ndescriptor_set: g.desc\nto_client: {world: World}\nhints:\n  " + hints,
        folder_ / "s.yaml");
  }

  std::string error_of(const std::string& hints) const {
    try {
      load(hints);
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  }

  Buffer world(const std::string& text) const {
    pb::DescriptorPool pool;
    pb::DynamicMessageFactory factory;
    const std::unique_ptr<pb::Message> message(
        factory.GetPrototype(pool.BuildFile(set_.file(0))->FindMessageTypeByName("World"))->New());
    EXPECT_TRUE(pb::TextFormat::ParseFromString(text, message.get()));
    const std::string bytes = message->SerializeAsString();
    return {bytes.begin(), bytes.end()};
  }

  pb::FileDescriptorSet set_;
  std::filesystem::path folder_ = testing::TempDir() + "descriptors-" + std::to_string(getpid());
};

TEST_F(Descriptors, GiveNamesAndTypesToWhatTheLibraryWrites) {
  const schema::Schema schema = received(load(
      "game.Ship: {id: key, at: position rate=speed, guns: count=2}\n  World: {motd: ignore}"));
  EXPECT_EQ(
      values_in(schema,
                world(R"(ships { id: -7 at { x: 1.5 } speed { y: 2 } guns: [3, 4] escort { id: 1 } }
                                       ships { id: 8 } scores { key: "al" value: -1 } motd: "hello")")),
      "-7 1.5 0 0 2 3 4, 8 0 0 0 0 0 0 | al -1");
  const schema::Table& ships = schema.kinds[0].tables[1];
  EXPECT_EQ(ships.name, "ships");
  EXPECT_EQ(ships.key, 0);
  EXPECT_EQ(ships.fields[2].name, "at.y");
  EXPECT_EQ(ships.fields[2].component, 1);
  EXPECT_EQ(ships.fields[2].rate_field, 4);
}

TEST_F(Descriptors, MistakesAreNamed) {
  EXPECT_THAT(
      error_of("game.Shop: {}"),
      HasSubstr(
          "5:3: the descriptor set has no message \"game.Shop\"; did you mean \"game.Ship\"?"));
  EXPECT_THAT(error_of("Ship: {sped: velocity}"),
              HasSubstr("5:10: \"Ship\" has no field \"sped\"; did you mean \"speed\"?"));
  set_.mutable_file(0)->add_dependency("other.proto");
  std::ofstream(folder_ / "g.desc") << set_.SerializeAsString();
  EXPECT_THAT(error_of(""), HasSubstr("--include_imports"));
  std::ofstream(folder_ / "g.desc") << "syntax = \"proto3\";";
  EXPECT_THAT(error_of(""), HasSubstr("2:17: descriptor_set: \"g.desc\" is not a descriptor set"));
}

}  // namespace
}  // namespace snaprelay::config
