#pragma once

#include "codec/records/neighbours.hpp"
#include "codec/records/roster.hpp"

namespace snaprelay::codec::records {

/// Memory that is reused from table to table.
struct TableScratch {
  Roster roster;
  Neighbours neighbours;
  /// The records that get a flag or are new, and the quiet ones that changed.
  std::vector<Lively> watched;
  std::vector<uint16_t> woken;
  std::vector<Lively> by_old_index;
  std::vector<Lively> lively;
  Buffer zeros;
  Buffer old_tracks;
  Buffer tracks;
  Buffer departed;
  Buffer like;
};

}  // namespace snaprelay::codec::records
