#include "codec/encoder/records/fields.hpp"

#include <tuple>

#include "codec/format/records/layout.hpp"

namespace snaprelay::codec::records {
namespace {

/// The pairs, and the neighbours in a table, that a field is judged on.
constexpr size_t kJudgedPairs = 48;
constexpr size_t kJudgedNeighbours = 24;
/// Costs are in 16 parts of a bit. A change takes about this much beside its own bits.
constexpr int kBit = 16;
constexpr int kChangeCost = 4 * kBit;

size_t cell_bytes(uint8_t cell) { return size_t{1} << (cell & cell::kSizeBits); }

/// Roughly what the samples take if the bytes there are one field.
int64_t field_cost(const TableSamples& samples, const Column& column) {
  const auto records =
      std::span(samples.records).first(std::min(samples.records.size(), 2 * kJudgedNeighbours));
  const bool is_float = holds_floats(column, records);
  int64_t cost = column.size_bytes == 8 ? 2 * kBit + 4 : kBit;
  // Floats on a binary grid end in zeros, which cost nothing, and which would fit the next field
  // just as well. That the top bytes are an exponent's tells where the field lies.
  uint64_t used = 0;
  for (const uint8_t* record : is_float ? records : records.first(0)) {
    used |= column.load(record);
    if (column.load(record) != 0) cost -= kBit / 2;
  }
  const int idle_bits = is_float ? __builtin_ctzll(used) : 0;
  const auto change_cost = [&](const uint8_t* old, const uint8_t* now) {
    const int64_t change = sign_extend(column.load(now) - column.load(old), column.width);
    if (change == 0) return 0;
    const int bits = std::max(bit_length(magnitude(change)) - idle_bits, 1);
    // A round number, such as a top speed, is cheap from wherever the value comes.
    const int own_bits =
        column.width - __builtin_ctzll(column.load(now) | uint64_t{1} << (column.width - 1));
    if (is_float) return kChangeCost + kBit * std::min(bits, own_bits - 4) - kBit;
    return kChangeCost + kBit * bits + (column.width == 64 ? 8 * kBit : 0);
  };
  int64_t changes = 0;
  const size_t pairs = std::min(samples.pairs.size(), kJudgedPairs);
  for (size_t at = 0; at < pairs; ++at) {
    const RecordPair& pair = samples.pairs[at * samples.pairs.size() / pairs];
    changes += change_cost(pair.old, pair.now);
  }
  // Neighbours show the fields that only differ in new records.
  for (size_t at = 1; at < std::min(records.size(), kJudgedNeighbours); ++at) {
    changes += change_cost(records[at], records[at - 1]) / (pairs == 0 ? 1 : 3);
  }
  // Compilers align fields unless they are told not to, and then the size seldom comes out even.
  const bool is_aligned = column.offset_bytes % std::min(column.size_bytes, 4U) == 0;
  const bool seems_packed = samples.record_bytes() % 4 != 0;
  return cost + changes + (is_aligned ? 0 : kBit / 2 + (seems_packed ? 0 : changes / 16));
}

/// The cells that may start at `at`, the smallest first.
template <typename Visit>
void each_cell_at(size_t at, size_t record_bytes, uint8_t byte_order,
                  std::span<const FixedCell> fixed, Visit visit) {
  size_t end = record_bytes;
  for (const FixedCell& own : fixed) {
    if (own.offset_bytes == at) return visit(own.cell);
    if (own.offset_bytes > at) end = std::min(end, own.offset_bytes);
  }
  for (uint8_t log = 0; log < 4 && at + (1U << log) <= end; ++log)
    visit(static_cast<uint8_t>(log | byte_order));
}

}  // namespace

Column column_of_cell(uint8_t cell, size_t offset_bytes) {
  const auto size_bytes = static_cast<uint32_t>(cell_bytes(cell));
  const bool big_endian = (cell & cell::kBigEndian) != 0;
  return {.offset_bytes = static_cast<uint32_t>(offset_bytes),
          .size_bytes = size_bytes,
          .width = static_cast<uint8_t>(8 * size_bytes),
          .big_endian = big_endian,
          .plain = size_bytes == 4 && !big_endian};
}

std::vector<Column> columns_of_cells(Bytes cells) {
  std::vector<Column> columns;
  size_t offset_bytes = 0;
  for (const uint8_t cell : cells) {
    columns.push_back(column_of_cell(cell, offset_bytes));
    offset_bytes += columns.back().size_bytes;
  }
  return columns;
}

Buffer cut_into_words(size_t record_bytes, std::span<const FixedCell> fixed) {
  Buffer cells;
  for (size_t at = 0; at < record_bytes; at += cell_bytes(cells.back())) {
    cells.emplace_back();
    each_cell_at(at, record_bytes, 0, fixed, [&](uint8_t cell) {
      if (cell_bytes(cell) <= 4) cells.back() = cell;
    });
  }
  return cells;
}

Cut cut_by_evidence(const TableSamples& samples, uint8_t byte_order,
                    std::span<const FixedCell> fixed) {
  const size_t size = samples.record_bytes();
  std::vector<int64_t> least(size + 1, INT64_MAX);
  Buffer first(size);
  least[size] = 0;
  for (size_t at = size; at-- > 0;) {
    each_cell_at(at, size, byte_order, fixed, [&](uint8_t cell) {
      const int64_t cost =
          field_cost(samples, column_of_cell(cell, at)) + least[at + cell_bytes(cell)];
      if (cost <= least[at]) std::tie(least[at], first[at]) = std::pair(cost, cell);
    });
  }
  Cut cut{.cost = least[0]};
  for (size_t at = 0; at < size; at += cell_bytes(first[at])) cut.cells.push_back(first[at]);
  return cut;
}

}  // namespace snaprelay::codec::records
