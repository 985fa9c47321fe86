#pragma once

#include "base/assert.hpp"
#include "codec/format/records/stats.hpp"

// What a state remembers about the records of one table.
namespace snaprelay::codec::records {

/// A record that changed lately or is young. The others are quiet, and have no entry.
struct ActiveRecord {
  uint16_t index = 0;
  /// A bit for each of its last steps in which it changed, the latest lowest.
  uint8_t changes = 0;
  /// In frames, up to kYoungFrames.
  uint8_t age = kYoungFrames;
  uint16_t track = kNone;
};

/// A column's last step, in the units of its MotionStats.
struct Move {
  int32_t change = 0;
  /// How far that was from carrying on as before.
  int32_t turn = 0;
  /// Logarithms of its prediction's error: the last, and a running mean. 0 if there was none.
  int16_t error = 0;
  int16_t mean_error = 0;
};

/// A body's last step. The fourth lanes are 0.
struct BodyTrack {
  Words turn{};
  /// In 16 parts of a unit: the step, and how far that was from carrying on as before.
  Words step{};
  Words step_change{};
  Quaternion orientation = {};
  /// Logarithms of the errors of turn and step, and of their sizes. 0 if the body was still.
  std::array<int16_t, 4> logs = {};
};

struct TrackHead {
  /// How long the step took, in 16 parts of a tick.
  uint32_t duration = 0;
  /// How much worse than usual the record was predicted.
  int32_t roughness = 0;
};

/// A track is kept for a record that changed in its last step: a TrackHead, a byte per column with
/// a bit for each step in which it changed, what its group models keep, and a Move per
/// MotionStats of the table.
struct TrackShape {
  uint32_t group_at = 0;
  uint32_t moves_at = 0;
  uint32_t size_bytes = 0;

  TrackShape() = default;
  TrackShape(const TablePlan& plan, size_t motions)
      : group_at(sizeof(TrackHead) + ((plan.columns.size() + 15) & ~size_t{15})),
        moves_at(group_at + plan.group_track_bytes),
        size_bytes(moves_at + motions * sizeof(Move)) {}

  uint32_t move_at(size_t slot) const { return moves_at + slot * sizeof(Move); }
};

/// Records past this much of a table's tracks have none, which bounds a state's size.
inline constexpr size_t kMaxTrackBytes = 96 * 1024;
/// A keyed table remembers this many records that left, since entities often come back into view.
inline constexpr size_t kMaxDeparted = 32;
inline constexpr size_t kMaxDepartedBytes = 3072;

struct HistorySizes {
  uint16_t records = 0;
  uint16_t active = 0;
  uint16_t tracks = 0;
  uint8_t motions = 0;
  uint8_t departed = 0;
};

/// Views into a state.
struct History {
  HistorySizes sizes;
  const uint8_t* records = nullptr;
  const uint8_t* active = nullptr;
  const uint8_t* tracks = nullptr;
  /// Records that have left a keyed table, the latest first.
  const uint8_t* departed = nullptr;

  ActiveRecord active_at(size_t at) const {
    return load_as<ActiveRecord>(active + at * sizeof(ActiveRecord));
  }

  /// Takes it off the front of a state.
  void load(const TablePlan& plan, Bytes& in) {
    const auto take = [&](size_t size_bytes) {
      SNAPRELAY_ASSERT(padded(size_bytes) <= in.size());
      const uint8_t* array = in.data();
      in = in.subspan(padded(size_bytes));
      return array;
    };
    sizes = load_as<HistorySizes>(take(sizeof sizes));
    records = take(size_t{sizes.records} * plan.record_bytes);
    active = take(sizes.active * sizeof(ActiveRecord));
    tracks = take(size_t{sizes.tracks} * TrackShape(plan, sizes.motions).size_bytes);
    departed = take(size_t{sizes.departed} * plan.record_bytes);
  }
};

}  // namespace snaprelay::codec::records
