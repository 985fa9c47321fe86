#include "link/transport/wire.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "link/acceptor.hpp"
#include "link/endpoint.hpp"

namespace snaprelay::link {
namespace {

constexpr uint8_t kGeneralBit = 0x40;
constexpr uint8_t kAckBit = 0x20;
constexpr uint8_t kFullNumberBit = 0x10;

constexpr uint8_t kLaneMask = 0x07;
constexpr uint8_t kCodedBit = 0x08;
constexpr uint8_t kKeepBit = 0x10;
constexpr uint8_t kReferenceBit = 0x20;
constexpr uint8_t kPinnedBit = 0x40;
constexpr uint8_t kFragmentBit = 0x80;

constexpr size_t kHighNumberBytes = 5;
constexpr Duration kAckWaitUnit = std::chrono::microseconds(250);
constexpr uint8_t kAckWaitUnknown = 255;

constexpr uint64_t low_bits(uint64_t value, int bits) {
  return value & ((uint64_t{1} << bits) - 1);
}

void apply_flags(uint8_t flags, FrameHead& head) {
  head.lane = flags & kLaneMask;
  head.coded = (flags & kCodedBit) != 0;
  head.keep = (flags & kKeepBit) != 0;
}

/// The number that lies `distance` before `from`; the reader fails if there is none.
PacketNumber count_back(Reader& in, PacketNumber from, uint64_t distance) {
  if (distance >= from) in.fail();
  return from - distance;
}

}  // namespace

int64_t expand(uint64_t low, int bits, int64_t expected) {
  const int64_t span = int64_t{1} << bits;
  const auto ahead = static_cast<int64_t>(low_bits(low - static_cast<uint64_t>(expected), bits));
  return expected + (ahead < span / 2 ? ahead : ahead - span);
}

void write_header(const Header& header, Direction direction, Writer& out) {
  const Widths w = widths(direction);
  const uint8_t form =
      header.general ? kGeneralBit | (header.full_number ? kFullNumberBit : 0) : header.frame_flags;
  out.u8(form | (header.has_ack ? kAckBit : 0));
  if (direction == Direction::to_server) out.u16(header.id);
  out.fixed(low_bits(header.number, w.number_bits) | header.stamp << w.number_bits,
            (w.number_bits + w.stamp_bits) / 8);
  if (header.full_number) out.fixed(header.number >> w.number_bits, kHighNumberBytes);
}

Header read_header(Reader& in, Direction direction, PacketNumber expected) {
  const Widths w = widths(direction);
  const uint8_t first = in.u8();
  Header header;
  header.general = (first & kGeneralBit) != 0;
  header.has_ack = (first & kAckBit) != 0;
  header.full_number = header.general && (first & kFullNumberBit) != 0;
  header.frame_flags = first & (kLaneMask | kCodedBit | kKeepBit);
  if (direction == Direction::to_server) header.id = in.u16();
  const uint64_t packed = in.fixed((w.number_bits + w.stamp_bits) / 8);
  header.stamp = packed >> w.number_bits;
  const uint64_t low = low_bits(packed, w.number_bits);
  const int64_t number =
      header.full_number ? static_cast<int64_t>(in.fixed(kHighNumberBytes) << w.number_bits | low)
                         : expand(low, w.number_bits, static_cast<int64_t>(expected));
  if (number <= 0 || static_cast<uint64_t>(number) >= kNumberLimit) in.fail();
  header.number = static_cast<PacketNumber>(number);
  return header;
}

void write_ack(const Ack& ack, Writer& out) {
  out.u16(ack.newest_low);
  const int64_t units = ack.wait ? (*ack.wait + kAckWaitUnit / 2) / kAckWaitUnit : kAckWaitUnknown;
  out.u8(std::clamp<int64_t>(units, 0, kAckWaitUnknown));
  out.raw(ack.bitmap);
}

Ack read_ack(Reader& in, size_t bitmap_bytes) {
  Ack ack;
  ack.newest_low = in.u16();
  if (const uint8_t units = in.u8(); units != kAckWaitUnknown) ack.wait = units * kAckWaitUnit;
  ack.bitmap = in.raw(bitmap_bytes);
  return ack;
}

uint8_t frame_flags(const FrameHead& head) {
  return head.lane | (head.coded ? kCodedBit : 0) | (head.keep ? kKeepBit : 0);
}

bool fits_compact(const FrameHead& head, PacketNumber number) {
  if (head.id != number || head.fragments != 1) return false;
  if (!head.coded && !head.keep) return true;
  return head.reference == 0 ? head.epoch == 0 : head.id - head.reference <= UINT8_MAX;
}

void write_compact_head(const FrameHead& head, Direction direction, Writer& out) {
  if (head.coded || head.keep) out.u8(head.reference == 0 ? 0 : head.id - head.reference);
  if (head.coded) out.fixed(head.check, widths(direction).frame_check_bytes);
}

FrameHead read_compact_head(Reader& in, const Header& header, Direction direction) {
  FrameHead head;
  head.id = header.number;
  apply_flags(header.frame_flags, head);
  const uint8_t distance = head.coded || head.keep ? in.u8() : 0;
  if (distance != 0) head.reference = count_back(in, head.id, distance);
  if (head.coded) head.check = in.fixed(widths(direction).frame_check_bytes);
  return head;
}

void write_frame_head(const FrameHead& head, PacketNumber number, Direction direction,
                      Writer& out) {
  out.u8(frame_flags(head) | (head.reference != 0 ? kReferenceBit : 0) |
         (head.pinned ? kPinnedBit : 0) | (head.fragments > 1 ? kFragmentBit : 0));
  out.varint(number - head.id);
  out.varint(head.age);
  out.varint(head.reference != 0 ? head.id - head.reference : head.epoch);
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
  head.id = count_back(in, number, in.varint());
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

uint16_t frame_check(Bytes frame, PacketNumber id, Direction direction) {
  // Mixing the id in keeps one unlucky pair of frames from passing every time.
  const uint64_t hash = mix_bits(hash_bytes(frame) + id);
  return low_bits(hash, static_cast<int>(8 * widths(direction).frame_check_bytes));
}

uint32_t echo_of(Bytes packet) {
  return packet.size() < kCheckBytes ? 0 : Reader(packet.last(kCheckBytes)).u32();
}

ConnectionId connection_id(Bytes packet) {
  Reader in(packet);
  return (in.u8() & kHandshakeBit) != 0 ? 0 : in.u16();
}

WireCost wire_cost(size_t payload_bytes, bool coded, size_t mtu) {
  const size_t piece_bytes = mtu - kFragmentOverheadBytes - kCheckBytes;
  FrameHead head{.id = 2, .reference = 1, .coded = coded};
  head.fragments = payload_bytes <= piece_bytes ? 1 : (payload_bytes - 1) / piece_bytes + 1;
  WireCost cost{head.fragments, 0};
  Buffer packet;
  for (size_t left = payload_bytes; head.fragment < head.fragments; ++head.fragment) {
    const size_t bytes = std::min(left, piece_bytes);
    left -= bytes;
    packet.clear();
    Writer out(packet);
    write_header({}, Direction::to_client, out);
    if (head.fragments == 1) {
      write_compact_head(head, Direction::to_client, out);
      packet.resize(packet.size() + bytes);
    } else {
      write_message(MessageType::frame, packet, [&](Writer& body) {
        write_frame_head(head, head.id + head.fragment, Direction::to_client, body);
        packet.resize(packet.size() + bytes);
      });
    }
    cost.bytes += packet.size() + kCheckBytes;
  }
  return cost;
}

}  // namespace snaprelay::link
