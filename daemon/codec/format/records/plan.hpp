#pragma once

#include <array>

#include "codec/format/records/hints.hpp"
#include "codec/format/records/rotation.hpp"
#include "codec/format/records/unit_quaternion.hpp"
#include "codec/format/records/vector.hpp"
#include "schema/schema.hpp"

// A kind of message as the codec walks it: each table's fields as columns, in coding order.
namespace snaprelay::codec::records {

inline constexpr uint16_t kNone = 0xffff;

/// `word` is 32 or 64 bits of an inferred layout, which the statistics read as an integer or a
/// float.
enum class Content : uint8_t { integer, floating, word, bytes };

struct Column {
  uint32_t offset_bytes = 0;
  uint32_t size_bytes = 0;
  uint8_t shift = 0;
  uint8_t width = 0;
  bool big_endian = false;
  /// A whole little-endian 32-bit word.
  bool plain = false;
  bool is_signed = false;
  /// Its values are names, not amounts.
  bool discrete = false;
  Content content = Content::integer;
  uint16_t field = 0;
  /// An earlier column that may hold this one's rate of change.
  uint16_t rate = kNone;
  /// Its modulus, if normal.
  FloatParts period;

  // The rest comes from hints.
  /// The gain from its rate is known.
  bool has_gain = false;
  /// It gets a predictor as soon as it has changed.
  bool needs_motion = false;
  /// 1 to 4 in the table's Spin; else 0.
  uint8_t rotation_part = 0;
  /// Its number among the table's columns that have common values.
  uint16_t common = kNone;

  uint64_t load(const uint8_t* record) const {
    if (plain) return load_as<uint32_t>(record + offset_bytes);
    return (load_word(record) >> shift) & low_bits(width);
  }

  void store(uint8_t* record, uint64_t bits) const {
    if (plain) {
      std::memcpy(record + offset_bytes, &bits, 4);
      return;
    }
    const uint64_t mask = low_bits(width) << shift;
    bits = in_order((load_word(record) & ~mask) | ((bits << shift) & mask));
    for (uint32_t i = 0; i < size_bytes; ++i) record[offset_bytes + i] = bits >> (8 * i);
  }

  FloatFormat format() const { return width == 32 ? kFloat32 : kFloat64; }

  FloatParts split(uint64_t bits) const {
    return width == 32 ? kFloat32.split(bits) : kFloat64.split(bits);
  }

  int64_t as_integer(uint64_t bits) const {
    return is_signed ? sign_extend(bits, width) : static_cast<int64_t>(bits);
  }

 private:
  uint64_t in_order(uint64_t word) const {
    return big_endian ? __builtin_bswap64(word) >> (64 - 8 * size_bytes) : word;
  }

  uint64_t load_word(const uint8_t* record) const {
    const uint8_t* at = record + offset_bytes;
    if (size_bytes == 1) return *at;
    if (size_bytes == 2) return in_order(load_as<uint16_t>(at));
    if (size_bytes == 4) return in_order(load_as<uint32_t>(at));
    if (size_bytes == 8) return in_order(load_as<uint64_t>(at));
    uint64_t word = 0;
    for (uint32_t i = 0; i < size_bytes; ++i) word |= uint64_t{at[i]} << (8 * i);
    return in_order(word);
  }
};

/// The columns of a rigid body, which are integers of at most 32 bits and are coded as one.
struct Body {
  /// The first of the four columns of a smallest-three quaternion.
  uint16_t rotation = 0;
  RotationScale scale;
  /// Whether the table's position belongs to it.
  bool has_position = false;
  /// Its number among the bodies of the kind.
  uint32_t index = 0;
};

/// The columns of a hinted quaternion, and of its angular velocity if it has one.
struct Spin {
  std::array<uint16_t, 4> columns = {};
  std::array<uint16_t, 3> rates = {kNone, kNone, kNone};
  ComponentScale scale;
};

struct TablePlan {
  std::vector<Column> columns;
  /// Columns by offset, and for each byte of a record the first of those that covers it. That is
  /// empty if long strings would make it far larger than the schema.
  std::vector<uint16_t> by_offset;
  std::vector<uint16_t> first_at_byte;
  uint32_t record_bytes = 0;
  /// 0 if the count varies.
  uint32_t fixed_count = 0;
  /// Its records have parents, so they shift even when their count does not change.
  bool nested = false;
  uint16_t key = kNone;
  /// The column that says how much time a change took.
  uint16_t clock = kNone;
  std::array<uint16_t, 3> position = {kNone, kNone, kNone};
  std::optional<Body> body;
  std::optional<Spin> spin;
  /// It has no fields unless the layout has hints.
  TableHints hints;
  /// The columns that are mapped onto integers, and those whose gain is known.
  std::vector<uint16_t> recoded;
  std::vector<uint16_t> timed;
  uint16_t common_columns = 0;
  /// Its place in Stats::hinted, and that of its first column in Stats::commons.
  uint16_t hinted_index = kNone;
  uint32_t first_common = 0;
  /// What group models keep in a track.
  uint32_t group_track_bytes = 0;
  /// Without a key, records are taken to stay in place as long as their count does.
  bool keeps_order = false;
  /// False if a group model has the search for neighbours to itself.
  bool motions_use_neighbours = true;
  /// A bit for each column that no group model has claimed.
  std::vector<uint64_t> single;
  /// If every column is a plain word: a bit for each word of a single column. Else empty.
  std::vector<uint64_t> single_words;
  /// Where its columns and its words of column bits start among those of the kind.
  uint32_t first_column = 0;
  uint32_t first_word = 0;

  size_t words() const { return (columns.size() + 63) / 64; }
  bool unpacks_rotation() const { return spin && hints.rotation->unpacking != Unpacking::none; }
  bool is_recoded() const { return !recoded.empty() || unpacks_rotation(); }
  bool is_single(size_t at) const { return (single[at / 64] >> at % 64 & 1) != 0; }
  void claim(size_t at) { single[at / 64] &= ~(uint64_t{1} << at % 64); }

  /// The place in `by_offset` of the first column that covers this byte of a record.
  size_t rank_at(size_t byte) const {
    return first_at_byte.empty() ? search_rank(byte) : first_at_byte[byte];
  }

 private:
  size_t search_rank(size_t byte) const;
};

struct Plan {
  std::vector<TablePlan> tables;
  uint32_t columns = 0;
  uint32_t words = 0;
  uint32_t bodies = 0;
  bool has_strings = false;
  uint32_t hinted_tables = 0;
  uint32_t common_columns = 0;

  /// Whether what one plan has learned and remembers serves the other.
  bool is_like(const Plan& other) const;
};

/// With `inferred`, integers of 32 and 64 bits are words that may turn out to be floats.
Plan make_plan(const schema::Kind& kind, bool inferred, const Hints& hints = {});

}  // namespace snaprelay::codec::records
