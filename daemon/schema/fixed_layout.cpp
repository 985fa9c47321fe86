#include "schema/fixed_layout.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/assert.hpp"

namespace snaprelay::schema {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Empty arrays take steps but no bytes, and a byte can hold the counts of eight.
constexpr size_t kStepsPerByte = 8;

/// One bit per table of a kind.
using TableSet = uint32_t;
static_assert(kMaxTablesPerKind <= 32);

/// Visits a kind's records in frame order. `Source` supplies them: take(table, size) gives the
/// table's next bytes or null, and left(table) how many a table that fills the rest has still to
/// take. Splitting and joining share this walk, so they cannot disagree.
template <typename Source>
class RecordWalk {
 public:
  RecordWalk(const Kind& kind, Source& source, size_t& steps_left)
      : tables_(kind.tables), source_(source), steps_left_(steps_left) {
    SNAPRELAY_ASSERT(tables_.size() <= kMaxTablesPerKind);
    for (size_t index = 0; index < tables_.size(); ++index) {
      children_[index] = 0;
      latest_[index] = nullptr;
      const std::optional<uint16_t> parent = tables_[index].parent;
      (parent ? children_[*parent] : roots_) |= TableSet{1} << index;
    }
  }

  bool run() { return visit_all(roots_); }
  bool interleaves(size_t index) const { return tables_[index].parent || children_[index] != 0; }

 private:
  bool visit_all(TableSet set) {
    for (; set != 0; set &= set - 1) {
      if (steps_left_ == 0) return false;
      --steps_left_;
      if (!visit(static_cast<size_t>(std::countr_zero(set)))) return false;
    }
    return true;
  }

  bool visit(size_t index) {
    const Table& table = tables_[index];
    if (table.count == Count::rest) return visit_rest(index);
    uint64_t count = table.fixed_count;
    if (table.count == Count::counted) {
      const uint8_t* record = latest_[table.count_table];
      if (record == nullptr) return false;
      count = load_bits(tables_[table.count_table].fields[table.count_field], record);
      if (count > kMaxFrameBytes) return false;
    }
    if (children_[index] == 0) return take(index, count);
    for (; count > 0; --count) {
      if (!take(index, 1) || !visit_all(children_[index])) return false;
    }
    return true;
  }

  bool visit_rest(size_t index) {
    if (children_[index] == 0) {
      return take(index, source_.left(index) / tables_[index].record_bytes);
    }
    while (source_.left(index) > 0) {
      if (!take(index, 1) || !visit_all(children_[index])) return false;
    }
    return true;
  }

  bool take(size_t index, size_t count) {
    if (count == 0) return true;
    const size_t record_bytes = tables_[index].record_bytes;
    const uint8_t* first = source_.take(index, count * record_bytes);
    if (first == nullptr) return false;
    latest_[index] = first + (count - 1) * record_bytes;
    return true;
  }

  std::span<const Table> tables_;
  Source& source_;
  size_t& steps_left_;
  TableSet roots_ = 0;
  std::array<TableSet, kMaxTablesPerKind> children_;
  std::array<const uint8_t*, kMaxTablesPerKind> latest_;
};

/// Reads records off the front of a frame and hands each run of them to `sink`.
template <typename Sink>
struct FrameSource {
  const Kind& kind;
  Bytes rest;
  Sink sink;
  /// The table, and the size, of the run that the frame was too short for.
  size_t short_table = 0;
  size_t short_bytes = 0;

  const uint8_t* take(size_t index, size_t size_bytes) {
    if (size_bytes > rest.size()) {
      short_table = index;
      short_bytes = size_bytes;
      return nullptr;
    }
    const Bytes run = rest.first(size_bytes);
    rest = rest.subspan(size_bytes);
    sink(index, run);
    return run.data();
  }

  size_t left(size_t index) const {
    size_t trailer_bytes = 0;
    for (const Table& table : std::span(kind.tables).subspan(index + 1)) {
      if (!table.parent) trailer_bytes += size_t{table.fixed_count} * table.record_bytes;
    }
    return rest.size() - std::min(rest.size(), trailer_bytes);
  }
};

/// Reads records off the front of each table and writes them out in the order asked for.
struct TableSource {
  std::array<Bytes, kMaxTablesPerKind> rest;
  uint8_t* out = nullptr;

  const uint8_t* take(size_t index, size_t size_bytes) {
    if (size_bytes > rest[index].size()) return nullptr;
    const uint8_t* first = rest[index].data();
    rest[index] = rest[index].subspan(size_bytes);
    out = std::copy_n(first, size_bytes, out);
    return first;
  }

  size_t left(size_t index) const { return rest[index].size(); }
};

/// Copies out the tables that have a place in `cursors`, in a frame that is known to fit.
void gather_tables(const Kind& kind, Bytes frame,
                   std::array<uint8_t*, kMaxTablesPerKind>& cursors) {
  auto copy = [&](size_t index, Bytes run) {
    if (cursors[index] != nullptr) {
      cursors[index] = std::copy(run.begin(), run.end(), cursors[index]);
    }
  };
  FrameSource<decltype(copy)> source{kind, frame, copy};
  size_t steps_left = SIZE_MAX;
  const bool fits = RecordWalk(kind, source, steps_left).run();
  SNAPRELAY_ASSERT(fits);
}

}  // namespace

size_t steps_allowed(size_t frame_bytes) {
  return kStepsPerByte * frame_bytes + kMaxKinds * kMaxTablesPerKind;
}

bool split_fixed(const Kind& kind, Bytes frame, size_t& steps_left, Tables& out) {
  out.unknown_bytes = 0;
  // Until it is gathered, an interleaved table's view has the right size and nothing more.
  out.records.assign(kind.tables.size(), frame.first(0));
  auto measure = [&](size_t index, Bytes run) {
    Bytes& records = out.records[index];
    records = records.empty() ? run : Bytes(records.data(), records.size() + run.size());
  };
  FrameSource<decltype(measure)> source{kind, frame, measure};
  RecordWalk walk(kind, source, steps_left);
  if (!walk.run() || !source.rest.empty()) return false;

  size_t gathered_bytes = 0;
  for (size_t index = 0; index < kind.tables.size(); ++index) {
    if (walk.interleaves(index)) gathered_bytes += out.records[index].size();
  }
  if (gathered_bytes == 0) return true;

  out.gathered.resize(gathered_bytes);
  std::array<uint8_t*, kMaxTablesPerKind> cursors{};
  uint8_t* next = out.gathered.data();
  for (size_t index = 0; index < kind.tables.size(); ++index) {
    if (!walk.interleaves(index)) continue;
    cursors[index] = next;
    out.records[index] = Bytes(next, out.records[index].size());
    next += out.records[index].size();
  }
  gather_tables(kind, frame, cursors);
  return true;
}

std::string fixed_misfit(const Kind& kind, Bytes frame) {
  auto ignore = [](size_t, Bytes) {};
  FrameSource<decltype(ignore)> source{kind, frame, ignore};
  size_t steps_left = steps_allowed(frame.size());
  const bool walked = RecordWalk(kind, source, steps_left).run();
  const std::string offset = std::to_string(frame.size() - source.rest.size());
  if (walked && !source.rest.empty()) {
    return "its fields end after " + offset + " of the " + std::to_string(frame.size()) + " bytes";
  }
  if (walked || steps_left == 0) return "it takes too many steps to match";
  if (source.short_bytes == 0) return "the count for the array at byte " + offset + " is too large";
  const Table& table = kind.tables[source.short_table];
  return "\"" +
         (table.name == kind.name ? table.fields[0].name + "\" and what follows need "
                                  : table.name + "\" needs ") +
         "bytes " + offset + " to " +
         std::to_string(frame.size() - source.rest.size() + source.short_bytes - 1);
}

bool join_fixed(const Kind& kind, std::span<const Bytes> records, Buffer& frame) {
  size_t frame_bytes = 0;
  for (const Bytes table : records) frame_bytes += table.size();
  if (frame_bytes > kind.max_frame_bytes) return false;
  frame.resize(frame_bytes);

  TableSource source;
  std::copy(records.begin(), records.end(), source.rest.begin());
  source.out = frame.data();
  size_t steps_left = steps_allowed(frame_bytes);
  return RecordWalk(kind, source, steps_left).run() && source.out == frame.data() + frame_bytes;
}

}  // namespace snaprelay::schema
