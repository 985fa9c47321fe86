#pragma once

#include "codec/records/stats.hpp"

// What a state remembers about the records of one table.
namespace snaprelay::codec::records {

/// A record that changed lately or is young. The others are quiet, and have no entry.
struct Lively {
  uint16_t index = 0;
  /// A bit for each of its last steps in which it changed, the latest lowest.
  uint8_t changes = 0;
  /// In frames, up to kYouth.
  uint8_t age = kYouth;
  uint16_t track = kNone;
};

/// A column's last step, in the units of its Motion.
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
  /// How long the step took, in 16 parts of a frame.
  uint32_t duration = 0;
  /// How much worse than usual the record was predicted.
  int32_t roughness = 0;
};

/// A track is kept for a record that changed in its last step: a TrackHead, a byte per column with
/// a bit for each step in which it changed, a BodyTrack if the table has a Body, and a Move per
/// Motion of the table.
struct TrackShape {
  uint32_t body_at = 0;
  uint32_t moves_at = 0;
  uint32_t size_bytes = 0;

  TrackShape() = default;
  TrackShape(const TablePlan& plan, size_t motions)
      : body_at(sizeof(TrackHead) + ((plan.columns.size() + 15) & ~size_t{15})),
        moves_at(body_at + (plan.body ? sizeof(BodyTrack) : 0)),
        size_bytes(moves_at + motions * sizeof(Move)) {}

  uint32_t move_at(size_t slot) const { return moves_at + slot * sizeof(Move); }
};

/// Records past this much of a table's tracks have none.
inline constexpr size_t kMaxTrackBytes = 96 * 1024;
inline constexpr size_t kMaxDeparted = 32;
inline constexpr size_t kMaxDepartedBytes = 3072;

struct HistorySizes {
  uint16_t records = 0;
  uint16_t lively = 0;
  uint16_t tracks = 0;
  uint8_t motions = 0;
  uint8_t departed = 0;
};

/// Views into a state.
struct History {
  HistorySizes sizes;
  const uint8_t* records = nullptr;
  const uint8_t* lively = nullptr;
  const uint8_t* tracks = nullptr;
  /// Records that have left a keyed table, the latest first.
  const uint8_t* departed = nullptr;

  Lively lively_at(size_t at) const { return load_as<Lively>(lively + at * sizeof(Lively)); }

  /// Takes it off the front of a state.
  void load(const TablePlan& plan, Bytes& in) {
    const auto take = [&](size_t size_bytes) {
      const uint8_t* array = in.data();
      in = in.subspan(padded(size_bytes));
      return array;
    };
    sizes = load_as<HistorySizes>(take(sizeof sizes));
    records = take(size_t{sizes.records} * plan.record_bytes);
    lively = take(sizes.lively * sizeof(Lively));
    tracks = take(size_t{sizes.tracks} * TrackShape(plan, sizes.motions).size_bytes);
    departed = take(size_t{sizes.departed} * plan.record_bytes);
  }
};

}  // namespace snaprelay::codec::records
