#pragma once

#include "codec/records/layout.hpp"

// The encoder's search for a layout. None of it is part of the bitstream.
namespace snaprelay::codec::records {

/// Replaces `cells` with the layout that the frame seems to have. `earlier` is a frame of the same
/// stream, or empty. False if the frame is not made of records.
bool infer_layout(Bytes frame, Bytes earlier, Buffer& cells);

}  // namespace snaprelay::codec::records
