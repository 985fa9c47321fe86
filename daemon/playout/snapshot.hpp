#pragma once

#include "base/time.hpp"
#include "playout/fields.hpp"

namespace snaprelay::playout {

inline constexpr uint32_t kNoRecord = ~uint32_t{0};

/// One smoothed number of one record, as in an animation.
struct Channel {
  double value = 0;
  /// Per second, as sent or as seen since the snapshot before.
  double rate = 0;
  /// The way to the next snapshot's value: the short way round, or straight through a bounce.
  double change = 0;
  /// How far the middle of that way lies off the straight line, times four. Only across lost ticks.
  double bend = 0;
  /// For a position, per second squared: in the last step, and what the last two agree on.
  double last_acceleration = 0;
  double acceleration = 0;
  bool changes_by_bounce = false;
  /// When it last met a bound it came back, rather than stop there.
  bool bounces = false;
  /// It has been negative, so it wraps at half its period.
  bool centred = false;
};

struct Record {
  /// The same for an entity in every snapshot: a hash of its table, parent and key or place.
  uint64_t identity = 0;
  /// A hash of its teleport fields.
  uint64_t life = 0;
  uint32_t offset_bytes = 0;
  uint32_t first_channel = 0;
  uint32_t parent = kNoRecord;
  /// The record that it continues in the snapshot before; none after a spawn or a teleport.
  uint32_t previous = kNoRecord;
  uint16_t table = 0;
  /// The next snapshot has its successor.
  bool continues = false;
  /// Distances per tick: of its last move, teleport or not, and the most that it has kept up.
  std::optional<double> last_stride;
  double top_stride = 0;
  /// For an entity that is carried on past a lost piece: how long ago it was last sent.
  Duration unseen{};
};

/// A frame with its records located and its smoothed numbers read.
struct Snapshot {
  /// Takes an expanded frame. Nothing if it is not of the fields' kind.
  static std::optional<Snapshot> parse(const SnapshotFields& fields, Bytes frame);

  const uint8_t* bytes(const Record& record) const { return frame.data() + record.offset_bytes; }
  uint32_t find(uint64_t identity) const;
  /// The record here that is the same entity as this one of another snapshot, in the same life.
  const Record* counterpart(const Record& other) const;
  /// Velocities count game seconds, and a slow server's are longer than ours. Call it once.
  void scale_declared_rates(double game_speed);
  /// Writes numbers, one for each channel, into a copy of this frame. Those that equal the
  /// snapshot's own keep their exact bits.
  void write(const SnapshotFields& fields, std::span<const double> numbers, Buffer& out) const;
  size_t memory_bytes() const;

  /// The time that it shows, on the sender's clock.
  Duration moment{};
  /// The usual time between snapshots, when it was linked.
  double tick_seconds = 0;
  /// The game's clock, if the schema names one.
  double tick = 0;
  /// Some record was taken to have jumped, which the next snapshot may disprove.
  bool has_doubtful_jumps = false;
  /// Some record says that it is moving.
  bool declares_motion = false;
  Buffer frame;
  /// In frame order, so a parent comes before its children.
  std::vector<Record> records;
  std::vector<Channel> channels;
  /// (identity, index in records), sorted.
  std::vector<std::pair<uint64_t, uint32_t>> index;
};

/// `to - from`, the short way round if the field wraps; 0 unless that is finite.
double difference(const schema::Field& field, double from, double to);

}  // namespace snaprelay::playout
