#pragma once

#include "codec/format/records/choices.hpp"
#include "codec/format/records/history.hpp"
#include "codec/format/records/neighbours.hpp"
#include "codec/format/records/prefetcher.hpp"

// What the coders of a table's records and columns share.
namespace snaprelay::codec::records {

/// The encoder reads a record; the decoder finds it a copy of the old one, and changes it.
template <typename Coder>
using RecordPointer = std::conditional_t<Coder::kEncodes, const uint8_t*, uint8_t*>;

/// More ticks in a step count as this many.
inline constexpr uint32_t kMaxTicks = 4096;

/// How hard an encoder looks for what it may name. A decoder does the same for a stored frame.
struct Searches {
  /// A twin is looked for at every fourth miss of a table's first so many, and then at every 32nd.
  uint32_t eager_misses = UINT32_MAX;
  /// A base record ends the search for one if two bytes differ, or one in so many.
  uint32_t bytes_per_difference = UINT32_MAX;

  bool is_twin_due(uint32_t misses) const {
    return (misses & (misses < eager_misses ? 3 : 31)) == 0;
  }
};

/// Version 2's. Version 1's take a tenth of Quake 3's time, and save 0.1% of its bytes.
inline constexpr Searches kShortSearches{256, 24};

/// What all the records of a table in one frame share.
struct TableContext {
  const TablePlan& plan;
  Stats& stats;
  TableStats& table;
  TrackShape shape;
  /// In 16 parts of a tick. Without hints, a frame is one tick.
  uint32_t duration = 0;
  /// Null unless the table has hinted rates or a hinted rotation.
  HintedStats* hinted = nullptr;
  /// Null in a decoder, and for a stored frame.
  Choices* choices = nullptr;
  Searches searches;
  Prefetcher& prefetcher;
  /// A track of zeros.
  const uint8_t* blank_track = nullptr;
  /// Null if too few records move for them to help.
  Neighbours* neighbours = nullptr;
  /// Null unless the bits of each field are being counted.
  std::vector<double>* field_bits = nullptr;
};

/// Null unless the column has a predictor.
inline const MotionStats* motion_of(const TableContext& context, size_t at) {
  const Stats& stats = context.stats;
  const uint16_t own = stats.entries[context.plan.first_column + at].stats;
  const uint8_t motion = own == 0 ? 0 : stats.columns[own - 1].motion;
  return motion == 0 ? nullptr : &stats.motions[motion - 1];
}

inline Move move_in(const TableContext& context, const uint8_t* track, const MotionStats& motion) {
  return load_as<Move>(track + context.shape.move_at(motion.slot));
}

/// The record being coded.
template <typename Coder>
struct Step {
  const uint8_t* old = nullptr;
  RecordPointer<Coder> now = nullptr;
  const uint8_t* track = nullptr;
  uint8_t* next_track = nullptr;
  /// The head of `track`.
  TrackHead last;
  /// In 16 parts of a tick.
  uint32_t duration = 0;
  /// What hinted rates are multiplied by.
  uint32_t ticks = 0;
  /// A column has changed that is in no group.
  bool has_changed = false;
  /// A column has changed that did not in the last step.
  bool eventful = false;

  /// What a change of the last step comes to in this one.
  int32_t stretched(int32_t change) const {
    if (last.duration == duration || last.duration == 0) return change;
    return limit_change(int64_t{change} * std::min(duration, 8 * last.duration) / last.duration);
  }

  void store(const Column& column, uint64_t bits) const {
    if constexpr (!Coder::kEncodes) column.store(now, bits);
  }
};

/// Adds the bits coded during its life to a field's account.
template <typename Coder>
class BitMeter {
 public:
  BitMeter(const Coder& coder, const TableContext& context, const Column& column)
      : coder_(coder), bits_(context.field_bits), column_(column) {
    add(-1);
  }
  ~BitMeter() { add(1); }

  /// For bits that are coded later, together with those of other fields.
  void add_bits(uint32_t count) const {
    if (Coder::kEncodes && bits_ != nullptr) [[unlikely]] {
      (*bits_)[column_.field] += count;
    }
  }

 private:
  void add([[maybe_unused]] double sign) const {
    if constexpr (Coder::kEncodes) {
      if (bits_ != nullptr) [[unlikely]] {
        (*bits_)[column_.field] += sign * coder_.bits_spent();
      }
    }
  }

  const Coder& coder_;
  std::vector<double>* bits_;
  const Column& column_;
};

}  // namespace snaprelay::codec::records
