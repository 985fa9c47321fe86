#pragma once

#include "codec/encoder/records/samples.hpp"

// Cuts a record into the cells of its fields.
namespace snaprelay::codec::records {

/// A cell whose place is given.
struct FixedCell {
  size_t offset_bytes;
  uint8_t cell;
};

struct Cut {
  Buffer cells;
  /// Roughly what the samples take under it; only for comparing cuts.
  int64_t cost = 0;
};

/// Words of 32 bits, as most structs have, around the fixed cells.
Buffer cut_into_words(size_t record_bytes, std::span<const FixedCell> fixed);

/// The cheapest way to cut matched samples into fields of any size. `byte_order` is 0 or
/// cell::kBigEndian.
Cut cut_by_evidence(const TableSamples& samples, uint8_t byte_order,
                    std::span<const FixedCell> fixed);

Column column_of_cell(uint8_t cell, size_t offset_bytes);
std::vector<Column> columns_of_cells(Bytes cells);

}  // namespace snaprelay::codec::records
