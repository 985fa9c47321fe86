#pragma once

#include "codec/format/records/plan.hpp"

// The evidence that inference works on: a few frames of one lane.
namespace snaprelay::codec::records {

struct Sample {
  Buffer frame;
  /// In frames of the lane, since the sample before.
  uint32_t gap = 1;
};

/// One entity in two samples that follow each other.
struct RecordPair {
  const uint8_t* old;
  const uint8_t* now;
  uint32_t gap;
};

/// One table's records in each sample.
class TableSamples {
 public:
  explicit TableSamples(size_t record_bytes) : record_bytes_(record_bytes) {}

  void add(Bytes table, uint32_t gap) { samples_.push_back({{table.begin(), table.end()}, gap}); }

  /// The first of the columns that differs from record to record and lasts from frame to frame.
  /// Past the first `early`, a column must also rise.
  std::optional<size_t> find_key(std::span<const Column> columns, size_t early) const;

  /// Fills in the members below. Without a key, records are matched by place and likeness.
  void match(const Column* key);

  size_t record_bytes() const { return record_bytes_; }
  Bytes latest() const { return samples_.empty() ? Bytes() : Bytes(samples_.back().frame); }

  /// Some of the records, and some of the pairs in which a record changed; the latest first.
  std::vector<const uint8_t*> records;
  std::vector<RecordPair> pairs;
  /// Of the records that changed in a step: how many rested in the next and then changed again, and
  /// how many changed in all three.
  size_t resumed = 0;
  size_t continued = 0;

 private:
  bool is_key(const Column& column, bool is_early) const;

  size_t record_bytes_;
  std::vector<Sample> samples_;
};

/// Whether next to all of a column's values that are not 0 have the size of a game's floats.
bool holds_floats(const Column& column, std::span<const uint8_t* const> records);

}  // namespace snaprelay::codec::records
