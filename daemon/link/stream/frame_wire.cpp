#include "link/stream/frame_wire.hpp"

#include "base/hash.hpp"

namespace snaprelay::link {
namespace {

constexpr uint8_t kLaneMask = 0x07;
constexpr uint8_t kCodedBit = 0x08;
constexpr uint8_t kKeepBit = 0x10;
constexpr uint8_t kReferenceBit = 0x20;
constexpr uint8_t kPinnedBit = 0x40;
constexpr uint8_t kFragmentBit = 0x80;

void apply_flags(uint8_t flags, FrameHead& head) {
  head.lane = flags & kLaneMask;
  head.coded = (flags & kCodedBit) != 0;
  head.keep = (flags & kKeepBit) != 0;
}

/// The id that lies `distance` before `from`; the reader fails if there is none.
FrameId count_back(Reader& in, FrameId from, uint64_t distance) {
  if (distance >= from.value) in.fail();
  return from - distance;
}

}  // namespace

uint8_t frame_flags(const FrameHead& head) {
  return head.lane | (head.coded ? kCodedBit : 0) | (head.keep ? kKeepBit : 0);
}

bool fits_compact(const FrameHead& head, PacketNumber number) {
  if (head.id != highest_frame_id(number) || head.fragments != 1) return false;
  if (!head.coded && !head.keep) return true;
  return head.reference ? head.id - head.reference <= UINT8_MAX : head.epoch == 0;
}

void write_compact_head(const FrameHead& head, Direction direction, Writer& out) {
  if (head.coded || head.keep) out.u8(head.reference ? head.id - head.reference : 0);
  if (head.coded) out.fixed(head.check, widths(direction).frame_check_bytes);
}

FrameHead read_compact_head(Reader& in, const Header& header, Direction direction, bool adjacent) {
  FrameHead head;
  head.id = highest_frame_id(header.number);
  apply_flags(header.frame_flags, head);
  const uint8_t distance = adjacent ? 1 : head.coded || head.keep ? in.u8() : 0;
  if (distance != 0) head.reference = count_back(in, head.id, distance);
  if (head.coded) head.check = in.fixed(widths(direction).frame_check_bytes);
  return head;
}

void write_frame_head(const FrameHead& head, PacketNumber number, Direction direction,
                      Writer& out) {
  out.u8(frame_flags(head) | (head.reference ? kReferenceBit : 0) | (head.pinned ? kPinnedBit : 0) |
         (head.fragments > 1 ? kFragmentBit : 0));
  out.varint(highest_frame_id(number) - head.id);
  out.varint(head.age);
  out.varint(head.reference ? head.id - head.reference : head.epoch);
  if (head.coded) out.fixed(head.check, widths(direction).frame_check_bytes);
  if (head.fragments > 1) {
    out.varint(head.fragment);
    out.varint(head.fragments);
  }
}

FrameHead read_frame_head(Reader& in, PacketNumber number, Direction direction) {
  FrameHead head;
  const uint8_t flags = in.u8();
  apply_flags(flags, head);
  head.pinned = (flags & kPinnedBit) != 0;
  head.id = count_back(in, highest_frame_id(number), in.varint());
  head.age = static_cast<uint32_t>(in.varint());
  const uint64_t basis = in.varint();
  if ((flags & kReferenceBit) != 0) {
    if (basis == 0) in.fail();
    head.reference = count_back(in, head.id, basis);
  } else {
    head.epoch = static_cast<Epoch>(basis);
  }
  if (head.coded) head.check = in.fixed(widths(direction).frame_check_bytes);
  if ((flags & kFragmentBit) != 0) {
    const uint64_t fragment = in.varint();
    const uint64_t fragments = in.varint();
    if (fragments < 2 || fragments > kMaxFragments || fragment >= fragments) in.fail();
    head.fragment = fragment;
    head.fragments = fragments;
  }
  return head;
}

size_t compact_head_bytes(const FrameHead& head, Direction direction) {
  return (head.coded || head.keep ? 1 : 0) + (head.coded ? widths(direction).frame_check_bytes : 0);
}

size_t frame_head_bytes(const FrameHead& head, PacketNumber number, Direction direction) {
  return 1 + varint_bytes(highest_frame_id(number) - head.id) + varint_bytes(head.age) +
         varint_bytes(head.reference ? head.id - head.reference : head.epoch) +
         (head.coded ? widths(direction).frame_check_bytes : 0) +
         (head.fragments > 1 ? varint_bytes(head.fragment) + varint_bytes(head.fragments) : 0);
}

uint16_t frame_check(Bytes frame, FrameId id, Direction direction) {
  // Mixing the id in keeps one unlucky pair of frames from passing every time.
  const uint64_t hash = mix_bits(hash_bytes(frame) + id.value);
  return low_bits(hash, static_cast<int>(8 * widths(direction).frame_check_bytes));
}

}  // namespace snaprelay::link
