#pragma once

#include <algorithm>
#include <cstdlib>

#include "schema/expanded.hpp"

namespace snaprelay::fuzz {

/// Whether the frame fits. Aborts unless it then comes back from its tables and its expanded form.
inline bool round_trip(const schema::Kind& kind, Bytes frame) {
  const schema::Schema alone{"", {kind}};
  schema::Tables tables;
  if (!schema::split_frame(alone, kind.direction, frame, tables)) {
    if (schema::explain_misfit(alone, kind.direction, frame).empty()) std::abort();
    return false;
  }
  Buffer joined;
  Buffer expanded;
  Buffer contracted;
  size_t index = 0;
  if (!schema::join_frame(kind, tables.records, joined) || !std::ranges::equal(joined, frame) ||
      !schema::expand_frame(alone, kind.direction, frame, index, expanded) ||
      !schema::contract_frame(kind, expanded, contracted) || contracted != joined) {
    std::abort();
  }
  return true;
}

}  // namespace snaprelay::fuzz
