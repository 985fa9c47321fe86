#pragma once

#include "base/time.hpp"
#include "playout/fields.hpp"

namespace snaprelay::playout {

inline constexpr uint32_t kNoRecord = ~uint32_t{0};

/// One smoothed number of one record.
struct Channel {
  double value = 0;
  /// Per second, as sent or as seen since the snapshot before.
  double rate = 0;
  /// The way to the next snapshot's value: the short way round, or straight through a bounce.
  double change = 0;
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
  /// How far it came from there, teleport or not. Only kept if teleports must be guessed.
  std::optional<double> stride;
};

/// A frame with its records located and its smoothed numbers read.
struct Snapshot {
  /// Nothing if the frame is not of the layout's kind.
  static std::optional<Snapshot> parse(const SnapshotFields& fields, Bytes frame, Duration stamp);

  const uint8_t* bytes(const Record& record) const { return frame.data() + record.offset_bytes; }
  uint32_t find(uint64_t identity) const;
  /// Writes numbers, one for each channel, into a copy of this frame. Those that equal the
  /// snapshot's own keep their exact bits.
  void write(const SnapshotFields& fields, std::span<const double> numbers, Buffer& out) const;
  size_t memory_bytes() const;

  Duration stamp{};
  Buffer frame;
  /// In frame order, so a parent comes before its children.
  std::vector<Record> records;
  std::vector<Channel> channels;
  /// (identity, index in records), sorted.
  std::vector<std::pair<uint64_t, uint32_t>> index;
};

/// `to - from`, the short way round if the field wraps; 0 unless that is finite.
double difference(const schema::Field& field, double from, double to);

/// Calls `visit(from, to, field)` with the two channel indexes of each number that `after`
/// continues from `before`. The field is null for a component of a rotation.
template <typename Visit>
void for_each_continued(const SnapshotFields& fields, const Snapshot& before, const Snapshot& after,
                        Visit visit) {
  for (const Record& record : after.records) {
    if (record.previous == kNoRecord) continue;
    const TableFields& table = fields.tables[record.table];
    const size_t first = before.records[record.previous].first_channel;
    for (size_t i = 0; i < table.numbers(); ++i) {
      visit(first + i, record.first_channel + i,
            i < table.scalars.size() ? table.scalars[i].field : nullptr);
    }
  }
}

}  // namespace snaprelay::playout
