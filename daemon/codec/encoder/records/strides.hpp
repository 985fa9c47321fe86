#pragma once

#include "base/bytes.hpp"

// Finds arrays in a frame by how its bytes repeat.
namespace snaprelay::codec::records {

/// A run of records in a frame; a count of 1 stands for bytes that are no array.
struct Run {
  size_t offset_bytes = 0;
  size_t record_bytes = 0;
  size_t count = 1;

  size_t end() const { return offset_bytes + record_bytes * count; }
  bool operator==(const Run&) const = default;
};

/// Ways to cut a frame into runs, the simplest first; none if it is not made of records.
/// `growth_bytes` is how far its size is from that of another frame of the stream, or 0.
std::vector<std::vector<Run>> find_runs(Bytes frame, size_t growth_bytes);

}  // namespace snaprelay::codec::records
