#pragma once

#include "schema/schema.hpp"

// A frame of any serialisation as a fixed layout, so that playout knows only those. The expanded
// form is the kind's tables, with a count in the first for each array of the message.
namespace snaprelay::schema {

/// Its tables and fields keep their indices and hints. A fixed layout stays as it is.
Kind expanded_kind(const Kind& kind);
Schema expanded_schema(const Schema& schema);

/// False if the frame fits no kind. split_as() takes `out` apart by the expanded kind.
bool expand_frame(const Schema& schema, Direction direction, Bytes frame, size_t& kind,
                  Buffer& out);
/// The inverse. Values may have been changed, and records added or removed with their children and
/// counts: numbers saturate, and lengths, offsets and presence bits follow. False if the format
/// cannot say it, as when an array has more records than its count can hold.
bool contract_frame(const Kind& original, Bytes expanded, Buffer& frame);

}  // namespace snaprelay::schema
