#include "link/stream/repair_wire.hpp"

namespace snaprelay::link {
namespace {

// Bits 0 to 4 are those of a compact header.
constexpr uint8_t kCompactFlagsMask = 0x1f;
constexpr uint8_t kChainedBit = 0x20;
constexpr uint8_t kLongHeadBit = 0x40;
/// The reference is the frame of the packet before, so the byte that names it is left out.
constexpr uint8_t kAdjacentBit = 0x80;

}  // namespace

void write_repair_head(const FrameHead& head, PacketNumber number, Direction direction,
                       Writer& out) {
  const uint8_t chained = head.chained ? kChainedBit : 0;
  if (head.age != 0 || !fits_compact(head, number)) {
    out.u8(kLongHeadBit | chained);
    write_frame_head(head, number, direction, out);
  } else if (head.coded && head.reference && head.id - head.reference == 1) {
    out.u8(frame_flags(head) | chained | kAdjacentBit);
    out.fixed(head.check, widths(direction).frame_check_bytes);
  } else {
    out.u8(frame_flags(head) | chained);
    write_compact_head(head, direction, out);
  }
  if (head.chained && head.keep) out.varint(head.id - head.root);
}

FrameHead read_repair_head(Reader& in, PacketNumber number, Direction direction) {
  const uint8_t contents = in.u8();
  const Header compact{.frame_flags = static_cast<uint8_t>(contents & kCompactFlagsMask),
                       .number = number};
  FrameHead head = (contents & kLongHeadBit) != 0
                       ? read_frame_head(in, number, direction)
                       : read_compact_head(in, compact, direction, (contents & kAdjacentBit) != 0);
  head.chained = (contents & kChainedBit) != 0;
  if (!head.chained) return head;
  if (!head.coded || !head.reference) in.fail();
  if (head.keep) {
    const uint64_t distance = in.varint();
    if (distance == 0 || distance >= head.id.value) in.fail();
    head.root = head.id - distance;
  }
  return head;
}

}  // namespace snaprelay::link
