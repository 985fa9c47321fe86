#pragma once

#include "codec/encoder/records/splitter.hpp"

// The encoder's search for a layout. None of it is part of the bitstream.
namespace snaprelay::codec::records {

struct Proposal {
  Buffer cells;
  Counts counts = {};
};

/// Layouts that the frame may have, the likeliest first; none if it is not made of records.
/// `earlier` is a frame of the same stream, or empty.
std::vector<Proposal> propose_layouts(Bytes frame, Bytes earlier);

/// The layout, with hints at the rigid bodies that the records of its parts show.
Buffer with_bodies_marked(Bytes cells, std::span<const Bytes> tables);

}  // namespace snaprelay::codec::records
