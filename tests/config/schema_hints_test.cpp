#include <gmock/gmock.h>

#include "config/schemas.hpp"
#include "schema/half.hpp"
#include "schema/versions.hpp"

namespace snaprelay::config {
namespace {

/// The fields as a client reads them.
std::vector<schema::Field> fields_received(std::initializer_list<std::string> lines) {
  const Buffer wire = wire_form(parse_schema(message_of(lines), "s.yaml"));
  Reader in(wire);
  return schema::read_schema(in).value_or(schema::Schema{}).kinds.at(0).tables.at(0).fields;
}

TEST(SchemaHints, AClockIsReadAsPeopleWriteIt) {
  for (const std::string rate :
       {"62.5Hz", "62.5 Hz", "62.5", "1000/16", "1000 / 16 hz", "0.0625kHz"}) {
    EXPECT_EQ(fields_received({"tick: u32 clock=" + rate + " counter"})[0].clock_hz, 62.5) << rate;
  }
  EXPECT_EQ(fields_received({"time: f64 clock=ms"})[0].clock_hz, 1000);
  EXPECT_THAT(schema_error(message_of({"t: u32 clock=16ms"})),
              testing::HasSubstr("4:18: expected how much"));
  EXPECT_THAT(schema_error(message_of({"t: u32 clock=1/0"})), testing::HasSubstr("other than 0"));
}

TEST(SchemaHints, StepsScalesAndSpinsReachTheClient) {
  const auto fields = fields_received({"x: f32 step=1/128 rate=v*60/16", "v: i16",
                                       "q: f32[4] quaternion rate=spin", "spin: f32[3] step=0.01"});
  EXPECT_EQ(fields[0].step, 1.0 / 128);
  EXPECT_EQ(fields[0].rate_scale, 3.75);
  EXPECT_EQ(fields[4].rate_field, 8);
  EXPECT_EQ(fields[5].rate_field, std::nullopt);
  EXPECT_EQ(fields[8].step, 0.01);
  EXPECT_THAT(schema_error(message_of({"x: u8 step=2"})), testing::HasSubstr("is for f32 and f64"));
}

TEST(SchemaHints, Version1GetsTheMessageWithoutWhatItWouldMisread) {
  const schema::Schema schema =
      parse_schema(message_of({"a: f16[2] position", "b: i16 position rate=v*8",
                               "c: f32 rate=v step=0.5", "v: i16"}),
                   "s.yaml");
  EXPECT_THAT(schema::version_1_losses(schema),
              testing::ElementsAre(testing::HasSubstr("\"a[0]\" of \"state\" is an f16"),
                                   testing::HasSubstr("\"b\" of \"state\" has a rate")));
  const schema::Schema old = schema::for_version_1(schema);
  EXPECT_EQ(schema::find_fault(old), "");
  EXPECT_FALSE(schema::needs_version_2(old));
  const auto& fields = old.kinds.at(0).tables.at(0).fields;
  EXPECT_EQ(fields[0].smoothing, schema::Smoothing::step);
  EXPECT_EQ(fields[2].rate_field, std::nullopt);
  EXPECT_EQ(fields[3].rate_field, 4);
}

TEST(SchemaHints, AFilesOwnTypeKeepsANameThatIsNowBuiltIn) {
  const auto own = parse_schema("version: 1\ntypes: {f16: i8}\nto_client: {m: f16}", "s.yaml");
  EXPECT_EQ(own.kinds[0].tables[0].record_bytes, 1U);
}

TEST(HalfFloats, ConvertExactlyAndKeepTheirOrder) {
  EXPECT_EQ(schema::half_to_double(0x3c00), 1);
  EXPECT_EQ(schema::half_to_double(0x8001), -0x1p-24);
  EXPECT_EQ(schema::double_to_half(1e9), 0x7bff);
  double below = -65505;
  for (int rank = -0x7c00; rank < 0x7c00; ++rank) {
    const uint16_t bits = schema::order_half(static_cast<uint16_t>(rank));
    const double value = schema::half_to_double(bits);
    ASSERT_LE(below, value);
    ASSERT_EQ(schema::double_to_half(value), bits);
    below = value;
  }
}

}  // namespace
}  // namespace snaprelay::config
