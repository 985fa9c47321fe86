#include "codec/channel.hpp"
#include "codec/format/records/plan.hpp"
#include "codec/format/records/vector.hpp"
#include "codec/traffic.hpp"
#include "codec/yard.hpp"

namespace snaprelay::codec::testing {
namespace {

double bytes_by_schema(const schema::Schema& schema, const Frames& frames, uint32_t distance,
                       uint8_t version = kNewestVersion) {
  std::string fault;
  const auto profile = Profile::from_schema(schema, fault);
  return Channel(distance, profile.get(), Direction::to_client, version)
      .mean_bytes(frames, frames.size() / 2);
}

TEST(Records, AShipThatKeepsItsSpeedCostsUnderThreeBits) {
  const Frames frames = Fleet(40, 1).fly(&Fleet::as_records, 300);
  EXPECT_LT(bytes_by_schema(Fleet::schema(), frames, 3), 40 * 3 / 8.0);
}

TEST(Records, ALongTableOnAGridCostsLittleMoreThanTheRecordsThatStrayFromIt) {
  constexpr uint32_t kShips = 1000;
  constexpr uint32_t kStrayEvery = 10;
  Random random(1);
  Buffer frame = {'S', 0, 0, 0, 0};
  Writer out(frame);
  out.u16(kShips);
  for (uint32_t ship = 0; ship < kShips; ++ship) {
    out.u32(ship);
    out.u32(512 * ship + (ship % kStrayEvery == 5 ? random.below(256) : 0));
    out.u32(random.below(4) << 20);
    out.u32(100);
  }
  std::string fault;
  const auto profile = Profile::from_schema(Fleet::schema(), fault);
  Channel channel(1, profile.get());
  // A stray has 8 bits and its place. Every record has 2 bits of noise, which cost under 4.
  EXPECT_LT(channel.send(frame).payload.size(), kShips / kStrayEvery * 2 + kShips / 2);
  EXPECT_LT(channel.send(frame).payload.size(), 4U);
}

TEST(Records, PackedRecordsAreFoundBehindAHeader) {
  const Frames frames = Fleet(40, 1).fly(&Fleet::as_records, 300);
  Channel channel(3);
  EXPECT_LT(channel.mean_bytes(frames, 150), 1.15 * bytes_by_schema(Fleet::schema(), frames, 3));
  EXPECT_EQ(channel.send(frames.back()).method, Method::inferred);
}

TEST(Records, AQuaternionIsCheaperThanItsFieldsTakenApart) {
  Yard yard(30, 0, 1);
  const Frames frames = yard.play(&Yard::snapshot, 300);
  schema::Schema apart = yard.schema();
  for (size_t field = 0; field < 4; ++field) {
    apart.kinds[0].tables[1].fields[field].meaning = schema::Meaning::none;
  }
  EXPECT_LT(bytes_by_schema(yard.schema(), frames, 3), 0.9 * bytes_by_schema(apart, frames, 3, 1));
}

TEST(Records, BodiesAreFoundWithoutASchema) {
  Yard yard(40, 0, 2);
  const Frames frames = Yard(yard).play(&Yard::snapshot, 300);
  EXPECT_LT(Channel(3).mean_bytes(yard.play(&Yard::packed_crates, 300), 150),
            1.05 * bytes_by_schema(yard.schema(), frames, 3));
}

TEST(Records, ABodysColumnMayBeDeclaredTheRateOfAnother) {
  Yard yard(16, 0, 5);
  Frames frames = yard.play(&Yard::snapshot, 40);
  Random random(5);
  for (Buffer& frame : frames) {
    for (size_t at = 16 + 28; at < frame.size(); at += 32) frame[at] = random.below(256);
  }
  schema::Schema schema = yard.schema();
  schema.kinds[0].tables[1].fields[7] = {.name = "wear", .offset_bytes = 28, .rate_field = 1};
  EXPECT_LT(bytes_by_schema(schema, frames, 1), static_cast<double>(frames[0].size()) / 2);
}

TEST(Records, WarmModelsCarryAnyBitPattern) {
  Yard yard(16, 14, 3);
  std::string fault;
  const auto profile = Profile::from_schema(yard.schema(), fault);
  // Version 2 would soon leave the schema for a layout that suits the noise.
  Channel channel(1, profile.get(), Direction::to_client, 1);
  Random random(3);
  constexpr uint32_t kExtremes[] = {0, 0x80000000, 0x7fffffff, 0xffffffff, 0x7f800000, 1};
  size_t sent = 0;
  for (Buffer& frame : yard.play(&Yard::snapshot, 300)) {
    for (size_t count = ++sent < 40 ? 0 : random.below(12); count > 0; --count) {
      const auto word = random.chance(0.5) ? kExtremes[random.below(6)] : uint32_t(random.next());
      std::memcpy(&frame[random.below(frame.size() / 4) * 4], &word, 4);
    }
    ASSERT_EQ(channel.send(frame, 1 + random.below(20)).method, Method::schema);
  }
}

// A read past the frame's end shows under AddressSanitizer.
TEST(Records, IntegersOfEverySizeMayEndAFrame) {
  for (uint32_t size_bytes = 1; size_bytes <= 8; ++size_bytes) {
    const schema::Table table{
        .fields = {{.size_bytes = size_bytes, .big_endian = size_bytes % 2 != 0}},
        .record_bytes = size_bytes,
        .count = schema::Count::rest,
        .key = 0};
    std::string fault;
    const auto profile = Profile::from_schema({"keys", {{.tables = {table}}}}, fault);
    Channel channel(1, profile.get());
    for (size_t count = 40; count < 44; ++count) {
      Buffer frame(count * size_bytes);
      for (size_t key = 0; key < count; ++key) {
        schema::store_bits(table.fields[0], &frame[key * size_bytes], key);
      }
      EXPECT_EQ(channel.send(frame).form, Form::coded);
    }
  }
}

TEST(Records, LongStringsNeedNoIndexOfTheirBytes) {
  const schema::Table table{
      .fields = {{.size_bytes = 1, .bit_width = 3},
                 {.size_bytes = 1, .bit_shift = 3, .bit_width = 5},
                 {.type = schema::Type::bytes, .offset_bytes = 1, .size_bytes = 300},
                 {.offset_bytes = 301, .size_bytes = 1, .bit_width = 1},
                 {.offset_bytes = 301, .size_bytes = 1, .bit_shift = 1, .bit_width = 7},
                 {.type = schema::Type::bytes, .offset_bytes = 302, .size_bytes = 700}},
      .record_bytes = 1002};
  const schema::Schema schema{"letters", {{.tables = {table}}}};
  EXPECT_TRUE(records::make_plan(schema.kinds[0], false).tables[0].first_at_byte.empty());
  Frames frames(1, Buffer(table.record_bytes));
  for (const size_t at : {0, 1, 300, 301, 302, 1001}) {
    frames.push_back(frames.back());
    frames.back()[at] += 0x81;
  }
  EXPECT_LT(bytes_by_schema(schema, frames, 1), 20);
}

TEST(Records, QuietRecordsMayWakeAsOthersLeave) {
  const schema::Table table{.fields = {{.size_bytes = 2}, {.offset_bytes = 2, .size_bytes = 2}},
                            .record_bytes = 4,
                            .count = schema::Count::rest,
                            .key = 0};
  Frames frames(2);
  for (uint32_t key = 0; key < kMaxFrameBytes / 4; ++key) {
    Writer(frames[0]).u32(key);
    if (key % 5000 != 7) Writer(frames[1]).u32(key | uint32_t{key % 1000 > 2} << 16);
  }
  EXPECT_LT(bytes_by_schema({"crowd", {{.tables = {table}}}}, frames, 1), 500);
}

TEST(Records, VectorKernelsAgreeWithThePortableOnes) {
  using namespace records;
  const auto expect_same = [](auto a, auto b) {
    using Raw = std::array<uint8_t, sizeof a>;
    EXPECT_EQ(std::bit_cast<Raw>(a), std::bit_cast<Raw>(b));
  };
  Random random(4);
  for (int round = 0; round < 2000; ++round) {
    const auto draw = [&] {
      const Buffer bytes = noise(random, 16);
      return shift_down(load_as<Words>(bytes.data()), static_cast<int>(random.below(32)));
    };
    const Words a = draw(), b = draw();
    expect_same(narrow(Ints(a), Ints(b)), portable::narrow(Ints(a), Ints(b)));
    expect_same(saturating_sum(Shorts(a), Shorts(b)),
                portable::saturating_sum(Shorts(a), Shorts(b)));
    expect_same(high_product(Shorts(a), Shorts(b)), portable::high_product(Shorts(a), Shorts(b)));
    expect_same(pair_products(Shorts(a), Shorts(b)), portable::pair_products(Shorts(a), Shorts(b)));
    expect_same(greater_lanes(Shorts(a), Shorts(b)), portable::greater_lanes(Shorts(a), Shorts(b)));
    expect_same(logs_of(a), portable::logs_of(a));
    expect_same(powers_of(Ints(a & 0xfff)), portable::powers_of(Ints(a & 0xfff)));
    expect_same(equal_bytes(&a, &b), portable::equal_bytes(&a, &b));
    expect_same(differing_words(&a, &b), portable::differing_words(&a, &b));
  }
}

}  // namespace
}  // namespace snaprelay::codec::testing
