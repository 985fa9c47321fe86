#include "schema/schema.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "base/random.hpp"

namespace snaprelay::codec {
namespace {

/// A tag and a count, that many units which each have a list of items, and a checksum.
schema::Schema army_schema() {
  schema::Kind kind{.name = "state", .tag = {7}};
  kind.tables = {
      {"state", {{"type", {}, 0, 1}, {"count", {}, 1, 1}}, 2},
      {"units", {{"id", {}, 0, 1}, {"items", {}, 1, 1}}, 2, {}, schema::Count::counted, 1, 0, 1, 0},
      {"units[].items", {{"value", {}, 0, 2, true}}, 2, 1, schema::Count::counted, 1, 1, 1},
      {"state", {{"check", {}, 0, 1}}, 1}};
  kind.tables[2].fields[0].meaning = schema::Meaning::angle;
  kind.tables[2].fields[0].period = 2;
  return {"army", {kind}};
}

const Buffer kArmyFrame = {7, 3, 10, 2, 1, 2, 3, 4, 11, 0, 12, 1, 5, 6, 99};

Buffer schema_on_the_wire(const schema::Schema& schema) {
  Buffer bytes;
  Writer out(bytes);
  schema::write_schema(schema, out);
  return bytes;
}

std::optional<schema::Schema> schema_from_the_wire(Bytes bytes) {
  Reader in(bytes);
  return schema::read_schema(in);
}

TEST(SchemaFrames, InterleavedRecordsAreGatheredIntoTablesAndJoinedAgain) {
  const schema::Schema schema = army_schema();
  ASSERT_EQ(schema::find_fault(schema), "");
  schema::Tables tables;
  ASSERT_TRUE(schema::split_frame(schema, Direction::to_client, kArmyFrame, tables));
  std::vector<Buffer> records;
  for (const Bytes table : tables.records) records.emplace_back(table.begin(), table.end());
  EXPECT_EQ(records,
            (std::vector<Buffer>{{7, 3}, {10, 2, 11, 0, 12, 1}, {1, 2, 3, 4, 5, 6}, {99}}));

  Buffer joined;
  ASSERT_TRUE(schema::join_frame(schema.kinds[0], tables.records, joined));
  EXPECT_EQ(joined, kArmyFrame);
  tables.records[2] = tables.records[2].first(4);
  EXPECT_FALSE(schema::join_frame(schema.kinds[0], tables.records, joined));
  EXPECT_FALSE(schema::split_frame(schema, Direction::to_server, kArmyFrame, tables));
}

TEST(SchemaFrames, AMisfitIsExplained) {
  const auto why = [](const Buffer& frame) {
    schema::Tables tables;
    EXPECT_FALSE(schema::split_frame(army_schema(), Direction::to_client, frame, tables));
    return schema::explain_misfit(army_schema(), Direction::to_client, frame);
  };
  EXPECT_EQ(why({8, 0, 99}), "it has no message's tag");
  EXPECT_EQ(why({7, 0, 99, 0}), R"(as "state", its fields end after 3 of the 4 bytes)");
  EXPECT_EQ(why({7, 1, 10, 2, 0}), R"(as "state", "units[].items" needs bytes 4 to 7)");
  EXPECT_EQ(why({7}), R"(as "state", "type" and what follows need bytes 0 to 1)");
}

TEST(SchemaCheck, EachInconsistencyIsNamed) {
  const std::vector<std::pair<std::function<void(std::vector<schema::Table>&)>, std::string>>
      cases = {
          {[](auto& t) { t[0].fields[1].offset_bytes = 0; }, "a gap or an overlap"},
          {[](auto& t) { t[0].record_bytes = 3; }, "do not fill the record"},
          {[](auto& t) { t[3].fields[0].size_bytes = 9; }, "at most 8 bytes"},
          {[](auto& t) { t[3].fields[0].bit_width = 9; }, "outside its integer"},
          {[](auto& t) { t[1].key = 2; }, "the key must be an integer"},
          {[](auto& t) { t[1].count_table = 1; }, "its count must be an integer that comes before"},
          {[](auto& t) { t[2].parent = 2; }, "its parent must come before"},
          {[](auto& t) { t[2].count = schema::Count::rest; }, "cannot fill the rest"},
          {[](auto& t) { t[3].fixed_count = 65507; }, "larger than a datagram"},
          {[](auto& t) { t[2].fields[0].period = NAN; }, "negative or infinite"},
          {[](auto& t) { t[2].fields[0].rate_field = 1; }, "its rate must be another number"},
          {[](auto& t) { t[2].fields[0].components = 2; }, "its vector is incomplete"},
          {[](auto& t) { t[2].name = "\x1b[2J"; }, "control character"},
      };
  for (const auto& [spoil, cause] : cases) {
    schema::Schema schema = army_schema();
    spoil(schema.kinds[0].tables);
    EXPECT_NE(schema::find_fault(schema).find(cause), std::string::npos)
        << cause << ": " << schema::find_fault(schema);
    EXPECT_FALSE(schema_from_the_wire(schema_on_the_wire(schema))) << cause;
  }
}

TEST(SchemaWire, VersionOneIsPinnedAndUnknownAttributesAreSkipped) {
  const Buffer head = {1, 1,   's',  1,   1, 'm', 1, 1, 7, 0,
                       0, 1,   1,    't', 2, 0,   1, 2, 1,  // to the field
                       1, 'f', 0x81, 0,   2, 2,   1, 6};
  Buffer plain = head;
  plain.push_back(0);
  Buffer extended = head;
  extended.insert(extended.end(), {200, 3, 1, 2, 3, 0});

  const schema::Schema schema = schema_from_the_wire(extended).value();
  EXPECT_EQ(schema.kinds.at(0).direction, Direction::to_server);
  const schema::Table& table = schema.kinds[0].tables.at(0);
  EXPECT_EQ(table.count, schema::Count::rest);
  EXPECT_EQ(table.key, 0);
  EXPECT_EQ(table.fields.at(0).type, schema::Type::signed_integer);
  EXPECT_TRUE(table.fields[0].big_endian);
  EXPECT_EQ(table.fields[0].meaning, schema::Meaning::counter);
  EXPECT_EQ(schema_on_the_wire(schema), plain);
}

TEST(SchemaWire, ACutFormIsRefused) {
  const Buffer bytes = schema_on_the_wire(army_schema());
  ASSERT_TRUE(schema_from_the_wire(bytes));
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(schema_from_the_wire(Bytes(bytes).first(size))) << size;
  }
}

TEST(SchemaWire, WhateverSurvivesDamageStillSplitsFramesWithoutLoss) {
  const Buffer original = schema_on_the_wire(army_schema());
  Random dice(1);
  size_t fitted = 0;
  for (int round = 0; round < 20000; ++round) {
    Buffer bytes = original;
    bytes[dice.below(bytes.size())] = dice.below(5);
    Buffer frame = kArmyFrame;
    frame[dice.below(frame.size())] = dice.below(8);
    const std::optional<schema::Schema> schema = schema_from_the_wire(bytes);
    schema::Tables tables;
    if (!schema || !schema::split_frame(*schema, Direction::to_client, frame, tables)) continue;
    Buffer joined;
    ASSERT_TRUE(schema::join_frame(schema->kinds[tables.kind], tables.records, joined));
    ASSERT_EQ(joined, frame);
    ++fitted;
  }
  EXPECT_GT(fitted, 500U);
}

}  // namespace
}  // namespace snaprelay::codec
