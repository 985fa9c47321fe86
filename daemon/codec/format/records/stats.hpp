#pragma once

#include "codec/format/records/body_stats.hpp"
#include "codec/format/records/plan.hpp"

// What the codec has learned about one kind of message. Everything here is copied into a state byte
// for byte, so no struct has padding.
namespace snaprelay::codec::records {

/// Bounds the size of a state and of a track; further columns keep to guesses.
inline constexpr size_t kMaxMotions = 96;
/// How many values a column without a predictor tries before it codes a difference.
inline constexpr size_t kGuesses = 8;
/// A value was at rest, moves as before, or moves while something else happens to its record.
inline constexpr size_t kRegimes = 3;
/// Integers are predicted in 2^kIntegerUnit, so that rounding loses next to nothing.
inline constexpr int kIntegerUnit = -4;
/// Beyond any double's.
inline constexpr int kMaxExponent = 1200;
/// A little above the logarithm of kMaxChange.
inline constexpr int kMaxLog = 28 * kOctave;
/// A record counts as young for this many frames.
inline constexpr uint32_t kYoungFrames = 15;

/// Floats that are whole multiples of odd * 2^exponent.
struct Grid {
  uint32_t odd = 1;
  int16_t exponent = 0;
  /// The highest exponent among the values that it was learned from.
  int16_t top = 0;
};

/// Weights for one of the ways in which a value may be moving, in 2^12 parts.
struct Regime {
  Weights change = {};
  Weights error = {600, 900, 300, 600, 900, 0, 300, 0};
  int16_t error_bias = 0;
  uint16_t seen = 0;
};

/// The predictor of a column whose values are amounts that change often.
struct MotionStats {
  std::array<Regime, kRegimes> regimes;
  std::array<Distribution, 2> wide_errors;
  Distribution fine_errors;
  std::array<Bit, 4> steady;
  std::array<Bit, 2> on_grid;
  std::array<Bit, 3> wraps;
  Bit wraps_oddly;
  Bit is_normal;
  /// Changes are counted in 2^unit.
  int16_t unit = kIntegerUnit;
  /// Mean logarithms of a change and of an error, in units.
  int16_t change_level = 0;
  int16_t error_level = 0;
  uint8_t is_float = 0;
  uint8_t was_on_grid = 0;
  /// Its place in a track.
  uint8_t slot = 0;
  uint8_t samples = 0;
  uint8_t grid_misses = 0;
  std::array<uint8_t, 3> spare = {};
  /// The change per unit of rate and frame, in 2^20 parts; 0 until it is known.
  uint32_t rate_gain = 0;
  Grid grid;
  Grid next_grid;
  /// In units: the least and the most that a periodic value has been.
  int32_t least = 0;
  int32_t most = 0;
};

/// The statistics of a column that has changed at least once.
struct ColumnStats {
  /// Low 32 bits, the latest first.
  std::array<uint32_t, 3> values = {};
  std::array<uint32_t, 2> changes = {};
  std::array<Bit, 40> changed;
  std::array<Bit, 2 * kGuesses> guessed;
  std::array<Bit, 6> anchor;
  Bit is_whole;
  /// Index into Stats::columns of the column whose values this one's resemble.
  uint16_t twin = 0;
  /// The mean bit length of a difference, in 4 parts, in an old and in a new record.
  std::array<uint8_t, 2> lengths = {24, 24};
  /// Index into Stats::motions, plus 1; 0 if it has none.
  uint8_t motion = 0;
  uint8_t misses = 0;
  uint8_t hits = 0;
  int8_t float_votes = 0;
  uint16_t spare = 0;
};

struct ColumnEntry {
  /// Index into Stats::columns, plus 1; 0 if it has never changed.
  uint16_t stats = 0;
  /// The cold column that last changed next.
  uint16_t follower = 0;
  /// TableStats::records when it last changed, in an old and in a new record.
  std::array<uint16_t, 2> changed_at = {0x8000, 0x8000};
};

struct TableStats {
  std::array<Distribution, 8> narrow_errors;
  std::array<Distribution, 2> lengths;
  Distribution wake_gaps, counts, key_gaps, returners, base_source, departed;
  std::array<Bit, 64> record_changed;
  std::array<Bit, 2 * (kYoungFrames + 1)> gone;
  std::array<Bit, 4> same_match;
  std::array<Bit, 8> cold_change;
  std::array<Bit, 2> follows, wakes, in_order, is_new;
  Bit sorted, returns, new_twin;
  uint16_t spare = 0;
  /// How many old and new records were coded, wrapping.
  std::array<uint16_t, 2> records = {};
  std::array<uint16_t, 2> first_cold = {};
  /// What the clock column gains in a frame, in 16 parts; 0 until it is known.
  uint32_t ticks_per_frame = 0;
  /// Low 32 bits of the key that was last new.
  uint32_t last_key = 0;
  uint16_t motions = 0;
  uint16_t match_changes = 0;
  uint32_t misses = 0;
};

/// The two values that last followed a value of a column.
using Successors = std::array<uint32_t, 2>;

struct ByteStats {
  std::array<Distribution, 17> nibbles;
  std::array<Bit, 8> same;
};

/// What a table with hinted rates or a hinted rotation has learned besides (version 2).
struct HintedStats {
  /// By whether the value coasted, rested or did neither, and by how near a whole number its target
  /// is.
  std::array<Distribution, 9> coasting;
  Distribution ticks_high;
  std::array<Distribution, 3> ticks_low;
  std::array<Distribution, 2> largest;
  Distribution fourth;
  std::array<Bit, 2> accumulates;
  std::array<Bit, 2> flips;
  Bit same_ticks;
};

/// Which common value a column changed to, by whether it last rested, took one, or took another.
using CommonStats = std::array<Distribution, 3>;

struct Stats {
  std::vector<TableStats> tables;
  std::vector<ColumnEntry> entries;
  /// For each table, a bit per column that is hot in old records, then the same for new ones.
  std::vector<uint64_t> hot;
  std::vector<ColumnStats> columns;
  std::vector<MotionStats> motions;
  std::vector<Successors> successors;
  /// One if the kind has a byte string.
  std::vector<ByteStats> strings;
  /// One for each table that has a Body.
  std::vector<BodyStats> bodies;
  /// These two are empty without hints, and so in every profile.
  std::vector<HintedStats> hinted;
  std::vector<CommonStats> commons;

  void reset(const Plan& plan);
  /// Starts afresh those that belong to hints.
  void reset_hinted(const Plan& plan);
  /// Takes what save() wrote off the front of `in`. False if the sizes do not add up.
  bool load(const Plan& plan, Bytes& in);
  size_t saved_bytes() const;
  void save(Buffer& out) const;

  /// Whether coding with them is safe, wherever they came from.
  bool is_sound(const Plan& plan) const;
  /// Drops every value that was taken from a frame.
  void forget_content();

  /// A column's statistics, made at first use. Earlier references stay valid.
  ColumnStats& column(ColumnEntry& entry) {
    if (entry.stats == 0) [[unlikely]] {
      add_column(entry);
    }
    return columns[entry.stats - 1];
  }

  /// Gives a MotionStats to the columns that have earned one. `age` counts the frames before this
  /// one.
  void grant_motions(const Plan& plan, uint32_t age);

 private:
  void add_column(ColumnEntry& entry);
  void add_motion(const TablePlan& plan, TableStats& table, const Column& column,
                  ColumnStats& stats);
};

/// Appends objects to a state, padded to a multiple of 8 bytes.
template <typename Item>
void append_items(Buffer& out, const Item* items, size_t count) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(items);
  const size_t size_bytes = count * sizeof(Item);
  out.insert(out.end(), bytes, bytes + size_bytes);
  if (size_bytes % 8 != 0) out.insert(out.end(), 8 - size_bytes % 8, 0);
}

constexpr size_t padded(size_t size_bytes) { return (size_bytes + 7) & ~size_t{7}; }

}  // namespace snaprelay::codec::records
