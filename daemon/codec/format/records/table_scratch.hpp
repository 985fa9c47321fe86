#pragma once

#include "codec/format/records/neighbours.hpp"
#include "codec/format/records/record_match.hpp"

namespace snaprelay::codec::records {

/// Memory that is reused from table to table.
struct TableScratch {
  RecordMatch match;
  Neighbours neighbours;
  /// The records that get a flag or are new, and the quiet ones that changed.
  std::vector<ActiveRecord> watched;
  std::vector<uint16_t> woken;
  std::vector<ActiveRecord> by_old_index;
  std::vector<ActiveRecord> active;
  Buffer zeros;
  Buffer old_tracks;
  Buffer tracks;
  Buffer departed;
  Buffer like;
  Buffer outcomes;
};

}  // namespace snaprelay::codec::records
