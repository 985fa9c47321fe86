#pragma once

#include "codec/format/records/layout.hpp"

// The encoder's search for a rigid body among a record's fields.
namespace snaprelay::codec::records {

/// If four columns of all the records hold a smallest-three quaternion, hints at that in `cells`,
/// and at the position beside it. There is a cell for each column.
void mark_body(std::span<const Column> columns, Bytes records, size_t record_bytes, Buffer& cells);

/// Whether a layout has such a hint.
bool has_body(Bytes cells);

}  // namespace snaprelay::codec::records
