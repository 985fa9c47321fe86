#pragma once

#include "link/stream/frame_wire.hpp"

// A frame in a packet of the repair form; docs/protocol.md is the specification.
namespace snaprelay::link {

/// Writes the contents byte and the head, in the short form where that can say it all.
void write_repair_head(const FrameHead& head, PacketNumber number, Direction direction,
                       Writer& out);
/// The contents byte must not be kMessagesFollow.
FrameHead read_repair_head(Reader& in, PacketNumber number, Direction direction);

}  // namespace snaprelay::link
