// Whatever a transform takes apart comes back bit for bit, for any frame and any tree.
#include <cstdlib>

#include "base/random.hpp"
#include "config/transforms.hpp"
#include "schema/recognise/recognise.hpp"

namespace snaprelay::config {
namespace {

const char* const kEveryConstruct[] = {
    R"(bit_order: lsb_first
types: {body: {x: i11 optional, y: f16, z: u40, name: "string[u3] inline=2"}}
to_client:
  m:
    flags: u3
    speed: u9[2] min=-256 optional
    ammo: zigzag if=flags&1 default=7
    items[u4]:
      id: u5 key
      type: u2
      body: body if=type==1
      rest: varint[u2] else
    gap: align
    text: string[zero]
    list[] until=3: {kind: u2, value: f32})",
    R"(bit_order: msb_first
byte_order: little
to_client:
  m:
    size: u16 min=-2
    n: u8
    at: u16[n] offsets_of=items
    items[n] size=size: {id: varint64, words: "i16[rest]"}
    blob: bytes[rest] size=varint
    odd: i57
    tail: u13[rest])",
    R"(format: protobuf
types: {vec: {x: float, y: double always}}
to_client:
  m:
    tick: uint64
    ships[] field=3: {id: sint32 key, at: vec, name: string inline=2, guns: "int32[]", aim: "float[2]"}
    scores: vec[] map=string
    loose: fixed32[] unpacked field=200)",
    R"(format: msgpack
types: {vec: {x: f32 as=float64, y: f64 as=whole_or_float64}}
to_client:
  m:
    tick: u64
    ships[]: {id: i16 key as=signed, at: vec, name: string inline=2, guns: "u8[]", on: bool, other: any}
    scores: vec[] map=i32)",
};

int rounds() {
  const char* text = std::getenv("SNAPRELAY_TRANSFORM_ROUNDS");
  return text != nullptr ? std::stoi(text) : 1500;
}

/// Tables with the right counts, and values and marks that are mostly small.
Buffer random_frame(const schema::Kind& kind, Random& random) {
  std::vector<Buffer> tables(kind.tables.size());
  for (size_t index = 0; index < tables.size(); ++index) {
    const schema::Table& table = kind.tables[index];
    size_t count = index == 0 ? 1 : table.name == "(spill)" ? 0 : random.below(4);
    if (table.parent) {
      const schema::Table& parent = kind.tables[*table.parent];
      const size_t most = count;
      count = 0;
      for (size_t at = 0; at < tables[*table.parent].size(); at += parent.record_bytes) {
        const size_t own = random.below(most + 1);
        schema::store_bits(parent.fields[table.count_field], &tables[*table.parent][at], own);
        count += own;
      }
    }
    tables[index].resize(count * table.record_bytes);
    for (size_t at = 0; at < tables[index].size(); at += table.record_bytes) {
      for (const schema::Field& field : table.fields) {
        if (field.type == schema::Type::bytes) {
          std::fill_n(&tables[index][at + field.offset_bytes], field.size_bytes,
                      1 + random.below(127));
          continue;
        }
        const uint64_t bits = field.name == "(length)" ? random.below(3)
                              : field.bookkeeping
                                  ? (random.chance(0.5) ? 1ULL << random.below(32) : 0)
                                  : random.next() >> random.below(64);
        schema::store_bits(field, &tables[index][at], bits);
      }
    }
  }
  Buffer frame;
  return schema::join_frame(kind, std::vector<Bytes>(tables.begin(), tables.end()), frame)
             ? frame
             : Buffer{};
}

void mutate(Buffer& bytes, Random& random) {
  const auto at = bytes.begin() + static_cast<ptrdiff_t>(random.below(bytes.size()));
  switch (random.below(4)) {
    case 0:
      bytes.insert(at, random.next());
      break;
    case 1:
      if (bytes.size() > 1) bytes.erase(at);
      break;
    default:
      *at ^= 1 << random.below(8);
  }
}

/// Whether it fits; a frame that fits must come back.
bool round_trips(const schema::Kind& kind, const Buffer& frame) {
  schema::Tables tables;
  if (!schema::split_as(kind, frame, tables)) return false;
  values_in({"", {kind}}, frame);
  return true;
}

class TransformProperty : public testing::TestWithParam<const char*> {
 protected:
  /// Walks at random among the frames that fit, and starts afresh now and then.
  template <typename Visit>
  void for_each_frame(Visit visit) {
    Buffer frame;
    for (int round = 0; round < rounds() && !HasFailure(); ++round) {
      const bool afresh = frame.empty() || round % 30 == 0;
      Buffer next = afresh ? random_frame(kind_, random_) : frame;
      if (!afresh) mutate(next, random_);
      if (next.empty() || !round_trips(kind_, next)) continue;
      frame = next;
      visit(frame);
    }
  }

  schema::Kind kind_ =
      received(parse_schema(std::string("version: 2\n") + GetParam(), "s.yaml")).kinds.at(0);
  Random random_{1};
};

TEST_P(TransformProperty, FramesComeBackAndDamagedTablesAreSafe) {
  int fitted = 0;
  for_each_frame([&](const Buffer& frame) {
    ++fitted;
    schema::Tables tables;
    schema::split_as(kind_, frame, tables);
    const size_t index = random_.below(tables.records.size());
    Buffer damaged(tables.records[index].begin(), tables.records[index].end());
    damaged.resize(std::max<size_t>(damaged.size(), 1));
    mutate(damaged, random_);
    tables.records[index] = damaged;
    Buffer out;
    EXPECT_TRUE(!schema::join_frame(kind_, tables.records, out) || out.size() <= kMaxFrameBytes);
  });
  EXPECT_GT(fitted, rounds() / 10);
}

TEST_P(TransformProperty, ADamagedTreeIsRefusedOrIsReversibleToo) {
  Buffer wire;
  Writer out(wire);
  schema::write_kind(kind_, out);
  int fitted = 0;
  for_each_frame([&](const Buffer& frame) {
    Buffer damaged = wire;
    mutate(damaged, random_);
    Reader in(damaged);
    if (const auto other = schema::read_kind(in)) fitted += round_trips(*other, frame) ? 1 : 0;
  });
  EXPECT_GT(fitted, 0);
}

TEST_P(TransformProperty, WhatIsRecognisedInAFrameFitsIt) {
  if (schema::format_name(kind_) == "stream") GTEST_SKIP() << "a stream needs its schema";
  int found = 0;
  for_each_frame([&](const Buffer& frame) {
    const auto kind = schema::recognise(std::vector<Bytes>{frame});
    found += kind ? 1 : 0;
    EXPECT_TRUE(!kind || round_trips(*kind, frame)) << testing::PrintToString(frame);
  });
  EXPECT_GT(found, rounds() / 20);
}

INSTANTIATE_TEST_SUITE_P(Formats, TransformProperty, testing::ValuesIn(kEveryConstruct));

}  // namespace
}  // namespace snaprelay::config
