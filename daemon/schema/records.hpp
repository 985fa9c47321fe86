#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "schema/serialisation.hpp"

// The tables' side of a transform: records are written while a frame is split, and read while it is
// joined.
namespace snaprelay::schema {

inline uint32_t load_word(const uint8_t* at) {
  uint32_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

inline void store_word(uint8_t* at, uint32_t word) { std::memcpy(at, &word, sizeof word); }

/// Sign-extended if the column is signed.
inline uint64_t load_column(const Place& place, const uint8_t* record) {
  const uint8_t* at = record + place.offset_bytes;
  if (place.size_bytes == 4) {
    return place.is_signed ? static_cast<uint64_t>(static_cast<int32_t>(load_word(at)))
                           : load_word(at);
  }
  uint64_t value = 0;
  std::memcpy(&value, at, place.size_bytes);
  return value;
}

inline void store_column(const Place& place, uint8_t* record, uint64_t value) {
  if (place.size_bytes == 4) {
    store_word(record + place.offset_bytes, static_cast<uint32_t>(value));
  } else {
    std::memcpy(record + place.offset_bytes, &value, place.size_bytes);
  }
}

constexpr bool in_range(const Place& place, uint64_t value) {
  return value - place.low <= place.high - place.low;
}

/// Playout may have moved a value past what its field can say.
inline uint64_t load_saturated(const Place& place, const uint8_t* record) {
  const uint64_t value = load_column(place, record);
  if (in_range(place, value)) return value;
  const bool below = place.is_signed ? static_cast<int64_t>(value) < static_cast<int64_t>(place.low)
                                     : value < place.low;
  return below ? place.low : place.high;
}

inline unsigned load_marks(const Place& place, const uint8_t* record) {
  return load_word(record + place.marks_offset_bytes) >> place.marks_shift &
         ((1U << place.marks_bits) - 1);
}

inline void add_marks(const Place& place, uint8_t* record, unsigned marks) {
  uint8_t* at = record + place.marks_offset_bytes;
  store_word(at, load_word(at) | marks << place.marks_shift);
}

/// In Protobuf and MessagePack: fields that the tree does not know come just before this one.
inline constexpr unsigned kAfterUnknown = 1;

/// Fields that the tree does not know, as they were written.
struct UnknownRun {
  Bytes bytes;
  size_t count = 0;
};

inline constexpr const char* kOtherTag = "has another value than its tag";

/// Why a frame does not fit.
struct Misfit {
  const Node* node = nullptr;
  const char* cause = "";
};

class RecordWriter {
 public:
  RecordWriter(const Serialisation& serialisation, Tables& out);

  /// A record of zeros, which stays in place until its table gets the next; null past a limit.
  uint8_t* add(const Node& node, size_t table) {
    const TableShape& shape = shapes_[table];
    uint8_t* record = grow(node, table, shape.record_bytes, 1);
    if (record == nullptr || !step(node, shape.steps)) return nullptr;
    std::memset(record, 0, shape.record_bytes);
    return record;
  }

  uint8_t* add_element(const Node& array, uint8_t* parent) {
    if (array.place.table != 0) {
      uint8_t* count = parent + array.place.length_offset_bytes;
      store_word(count, load_word(count) + 1);
    }
    return add(array, array.place.records);
  }

  bool store_text(const Node& node, uint8_t* record, Bytes text);
  bool keep_unknown(const Node& group, uint8_t* record, const UnknownRun& run);

  bool step(const Node& node, size_t steps) {
    steps_ += steps;
    return steps_ <= kMaxTransformSteps || fail(node, "takes too many steps to match");
  }

  /// Always false.
  bool fail(const Node& node, const char* cause) {
    if (misfit_.node == nullptr) misfit_ = {&node, cause};
    return false;
  }

  const Misfit& misfit() const { return misfit_; }
  size_t unknown_bytes() const { return out_.unknown_bytes; }
  /// Sets the tables' views.
  void finish();

 private:
  uint8_t* grow(const Node& node, size_t table, size_t size_bytes, size_t records) {
    total_bytes_ += size_bytes;
    records_[table] += records;
    if (total_bytes_ > kMaxTablesBytes || records_[table] > kMaxRecordsPerTable) {
      fail(node, "has too many records");
      return nullptr;
    }
    Buffer& buffer = out_.buffers[table];
    const size_t used_bytes = records_[table] * shapes_[table].record_bytes;
    if (used_bytes > buffer.size()) buffer.resize(2 * used_bytes);
    return buffer.data() + used_bytes - size_bytes;
  }

  bool spill(const Node& node, uint8_t* record, Bytes bytes);

  std::span<const TableShape> shapes_;
  Tables& out_;
  std::array<uint32_t, kMaxTablesPerKind> records_{};
  size_t total_bytes_ = 0;
  size_t steps_ = 0;
  Misfit misfit_;
};

/// Safe on any records. Once it has run out of something, ok() is false for good.
class RecordReader {
 public:
  RecordReader(const Serialisation& serialisation, std::span<const Bytes> records);

  /// Null if the table has no more.
  const uint8_t* next(size_t table) {
    steps_ += shapes_[table].steps;
    ok_ = ok_ && steps_ <= kMaxTransformSteps;
    const Bytes record = take(table, shapes_[table].record_bytes);
    return ok_ ? record.data() : nullptr;
  }

  /// Of an array or a text, or of what an implied count counts.
  size_t length(const Place& place, const uint8_t* record) const {
    if (place.table == 0 && place.records != 0) {
      return rest_[place.records].size() / shapes_[place.records].record_bytes;
    }
    return load_word(record + place.length_offset_bytes);
  }

  /// The part in the record, and the part that was spilled.
  std::array<Bytes, 2> text(const Node& node, const uint8_t* record);
  UnknownRun unknown(const Node& group);

  bool ok() const { return ok_; }
  bool used_up() const;

 private:
  Bytes take(size_t table, size_t size_bytes) {
    ok_ = ok_ && size_bytes <= rest_[table].size();
    if (!ok_) return {};
    const Bytes taken = rest_[table].first(size_bytes);
    rest_[table] = rest_[table].subspan(size_bytes);
    return taken;
  }

  std::span<const TableShape> shapes_;
  std::array<Bytes, kMaxTablesPerKind> rest_;
  size_t steps_ = 0;
  bool ok_ = true;
};

/// Whether the text has no length to keep, as it fills its column exactly.
constexpr bool is_whole_column(const Node& text) {
  return text.length == Length::fixed && text.count != 0;
}

/// Puts `bytes` in the place of the one byte that was reserved at `at`.
inline void fill_reserved(Buffer& out, size_t at, Bytes bytes) {
  out[at] = bytes[0];
  out.insert(out.begin() + static_cast<ptrdiff_t>(at + 1), bytes.begin() + 1, bytes.end());
}

}  // namespace snaprelay::schema
