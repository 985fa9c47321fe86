#pragma once

#include "codec/encoder/records/strides.hpp"

namespace snaprelay::codec::records {

/// The likeliest ways to cut a frame of a few kilobytes into arrays and what lies between them, to
/// the byte. Unlike find_runs() it finds short arrays, and neighbours with records of one size.
/// A way is empty if it has no array.
std::vector<std::vector<Run>> tile_frame(Bytes frame);

}  // namespace snaprelay::codec::records
