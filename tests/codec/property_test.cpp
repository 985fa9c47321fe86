#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "codec/channel.hpp"
#include "codec/traffic.hpp"
#include "link/offline/trainer.hpp"

// Every choice is drawn from RapidCheck, so a failure shrinks to a small schema and few edits.
namespace snaprelay::codec::testing {
namespace {

size_t draw_below(size_t bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, bound));
}

bool draw_one_in(size_t odds) { return draw_below(odds) == odds - 1; }

uint8_t draw_version() { return kOldestVersion + draw_below(kNewestVersion - kOldestVersion + 1); }

void draw_hints(schema::Field& field) {
  static constexpr std::array kMeanings = {schema::Meaning::none,     schema::Meaning::position,
                                           schema::Meaning::velocity, schema::Meaning::angle,
                                           schema::Meaning::counter,  schema::Meaning::time,
                                           schema::Meaning::flags,    schema::Meaning::enumeration};
  field.meaning = kMeanings[draw_below(kMeanings.size())];
  if (draw_one_in(4)) field.period = std::array{1.0, 360.0, 65536.0, 1e30}[draw_below(4)];
  if (draw_one_in(4))
    field.bounds = schema::Range{-1, std::array{1.0, 511.0, 1e300}[draw_below(3)]};
}

/// Appends a number, a vector, a quaternion, a byte string or a pair of bit fields.
void draw_fields(schema::Table& table) {
  schema::Field field{.type = static_cast<schema::Type>(draw_below(4)),
                      .big_endian = draw_one_in(3)};
  field.size_bytes = field.type == schema::Type::floating ? 4U << draw_below(2) : 1 + draw_below(8);
  const auto append = [&](const schema::Field& added, uint32_t size_bytes) {
    table.fields.push_back(added);
    table.fields.back().offset_bytes = table.record_bytes;
    table.record_bytes += size_bytes;
  };
  if (field.type == schema::Type::bytes) {
    field.size_bytes = 1 + draw_below(20);
    return append(field, field.size_bytes);
  }
  draw_hints(field);
  if (schema::is_integer(field) && draw_one_in(4)) {
    field.bit_width = 1 + draw_below(8 * field.size_bytes - 1);
    append(field, 0);
    field.bit_shift = field.bit_width;
    field.bit_width = 8 * field.size_bytes - field.bit_shift;
    return append(field, field.size_bytes);
  }
  field.components = 1 + draw_below(schema::kMaxComponents);
  if (field.components >= 3 && draw_one_in(2)) {
    field.meaning = schema::Meaning::quaternion;
    if (field.components == 3)
      append({.size_bytes = 1, .meaning = schema::Meaning::quaternion_largest}, 1);
  }
  for (; field.component < field.components; ++field.component) append(field, field.size_bytes);
}

/// A head of a tag and a count, and then tables that are fixed, counted or fill the rest.
schema::Kind draw_kind(uint8_t tag) {
  schema::Kind kind{.tag = {tag}};
  kind.tables.push_back(
      {.fields = {{.size_bytes = 1}, {.offset_bytes = 1, .size_bytes = 1}}, .record_bytes = 2});
  for (size_t left = draw_below(4); left > 0; --left) {
    schema::Table table{.count = static_cast<schema::Count>(draw_below(left == 1 ? 3 : 2)),
                        .count_field = 1};
    table.fixed_count = 1 + draw_below(4);
    for (size_t groups = 1 + draw_below(5); groups > 0; --groups) draw_fields(table);
    const auto key = static_cast<uint16_t>(draw_below(table.fields.size()));
    if (schema::is_integer(table.fields[key]) && draw_one_in(2)) table.key = key;
    const auto rate = static_cast<uint16_t>(draw_below(table.fields.size()));
    if (rate != key && table.fields[rate].type != schema::Type::bytes &&
        table.fields[key].type != schema::Type::bytes) {
      table.fields[key].rate_field = rate;
    }
    const bool can_nest = kind.tables.size() > 1 && table.count != schema::Count::rest;
    if (can_nest && draw_one_in(3)) table.parent = kind.tables.size() - 1;
    kind.tables.push_back(table);
  }
  return kind;
}

/// Changes bytes in the ways that games do, and writes the values that trip up arithmetic.
void draw_edits(Buffer& bytes, Random& random) {
  static constexpr std::array<uint32_t, 6> kAwkward = {0,          0x80000000, 0xffffffff,
                                                       0x7fc00001, 0x7f800000, 0x3f800000};
  for (size_t edits = bytes.empty() ? 0 : draw_below(12); edits > 0; --edits) {
    const size_t at = random.below(bytes.size());
    const size_t length = 1 + random.below(std::min<size_t>(bytes.size() - at, 24));
    const size_t how = random.below(4);
    const size_t from = random.below(bytes.size() - length + 1);
    const uint32_t word = kAwkward[random.below(kAwkward.size())];
    for (size_t i = 0; i < length; ++i) {
      const std::array<uint64_t, 4> choices = {bytes[at + i] + uint64_t{i == 0}, random.next(),
                                               bytes[from + i], word >> (i % 4 * 8)};
      bytes[at + i] = static_cast<uint8_t>(choices[how]);
    }
  }
}

/// The kind's next frame, from `records`, which holds each table's records in its last one.
Buffer draw_frame(const schema::Kind& kind, std::vector<Buffer>& records, Random& random) {
  const auto count = static_cast<uint8_t>(draw_below(6));
  records.resize(kind.tables.size());
  records[0] = {kind.tag[0], count};
  for (size_t index = 1; index < kind.tables.size(); ++index) {
    const schema::Table& table = kind.tables[index];
    size_t total = table.count == schema::Count::fixed ? table.fixed_count : count;
    if (table.parent)
      total *= records[*table.parent].size() / kind.tables[*table.parent].record_bytes;
    records[index].resize(total * table.record_bytes);
    draw_edits(records[index], random);
  }
  Buffer frame;
  RC_ASSERT(schema::join_frame(kind, std::vector<Bytes>(records.begin(), records.end()), frame));
  return frame;
}

template <typename Property>
void check_seeded(int cases, Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  // For a longer run: RC_PARAMS=max_success=10000.
  if (std::getenv("RC_PARAMS") != nullptr) parameters = rc::detail::configuration().testParams;
  rc::detail::TestListenerAdapter silent;
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters, silent);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

/// Channel reports through GoogleTest; RapidCheck must hear of it too, to shrink the case.
void require_round_trip(Channel& channel, Bytes frame, std::optional<Method> method = {}) {
  const auto& results = *::testing::UnitTest::GetInstance()->current_test_info()->result();
  const int failures = results.total_part_count();
  const Sent& sent = channel.send(frame, 1 + draw_below(4));
  RC_ASSERT(results.total_part_count() == failures);
  RC_ASSERT(sent.method == method.value_or(sent.method));
}

TEST(Property, FramesOfRandomSchemasRoundTrip) {
  check_seeded(150, [] {
    const schema::Schema schema{"random", {draw_kind(1), draw_kind(2)}};
    RC_ASSERT(schema::find_fault(schema) == "");
    Random random(draw_below(1000));
    std::array<std::vector<Buffer>, 2> records;
    const auto next_frame = [&] {
      const size_t kind = draw_one_in(5) ? 1 : 0;
      return draw_frame(schema.kinds[kind], records[kind], random);
    };
    link::Trainer trainer({schema});
    for (size_t left = draw_below(2) * 8; left > 0; --left) {
      trainer.add(Direction::to_client, next_frame(), {});
    }
    std::string fault;
    const auto profile = trainer.finish(fault);
    RC_ASSERT(fault == "");

    const uint8_t version = draw_version();
    Channel channel(1, profile.get(), Direction::to_client, version);
    for (size_t left = draw_below(20); left > 0; --left) {
      Buffer frame = next_frame();
      // From version 2 on, the encoder may set a schema aside.
      require_round_trip(channel, frame,
                         has_hints(version) ? std::nullopt : std::optional(Method::schema));
      frame[0] = 3;
      if (draw_one_in(10)) require_round_trip(channel, frame);
    }
  });
}

TEST(Property, EditedFramesRoundTripWithoutASchema) {
  check_seeded(150, [] {
    Random random(draw_below(1000));
    Buffer frame =
        draw_one_in(2) ? Fleet(1 + draw_below(60), 1).as_structs() : noise(random, draw_below(300));
    Channel channel(1, nullptr, Direction::to_client, draw_version());
    for (size_t left = draw_below(20); left > 0; --left) {
      const auto at = static_cast<ptrdiff_t>(draw_below(frame.size() + 1));
      const auto length = static_cast<ptrdiff_t>(draw_below(3) * (1 + draw_below(16)));
      if (draw_one_in(2)) {
        frame.insert(frame.begin() + at, length, 0);
      } else {
        frame.erase(frame.begin() + at, frame.begin() + std::min(at + length, std::ssize(frame)));
      }
      draw_edits(frame, random);
      require_round_trip(channel, frame);
    }
  });
}

}  // namespace
}  // namespace snaprelay::codec::testing
