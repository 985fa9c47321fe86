#pragma once

#include "codec/encoder/records/samples.hpp"
#include "codec/encoder/records/splitter.hpp"

// The encoder's search for the shape of frames that are rows of structs and arrays.
namespace snaprelay::codec::records {

struct Proposal {
  Buffer cells;
  Counts counts = {};
};

/// Shapes that the last of the samples has and the others may, the likeliest first; none if it is
/// not made of records.
std::vector<Proposal> propose_shapes(std::span<const Sample> samples);

}  // namespace snaprelay::codec::records
