#include "link/transport/wire.hpp"

#include <algorithm>

namespace snaprelay::link {
namespace {

constexpr uint8_t kGeneralBit = 0x40;
constexpr uint8_t kAckBit = 0x20;
constexpr uint8_t kFullNumberBit = 0x10;
constexpr uint8_t kFrameFlagsMask = 0x1f;
constexpr uint8_t kRepairBit = 0x08;
constexpr uint8_t kRowsBit = 0x04;
constexpr uint8_t kAckDifferencesBit = 0x02;
constexpr uint8_t kWideAckBit = 0x01;

constexpr size_t kHighNumberBytes = 5;
constexpr Duration kAckWaitUnit = std::chrono::microseconds(250);
constexpr uint8_t kAckWaitUnknown = 255;

}  // namespace

int64_t expand(uint64_t low, int bits, int64_t expected) {
  const int64_t span = int64_t{1} << bits;
  const auto ahead = static_cast<int64_t>(low_bits(low - static_cast<uint64_t>(expected), bits));
  return expected + (ahead < span / 2 ? ahead : ahead - span);
}

void write_header(const Header& header, Direction direction, Writer& out) {
  const Widths w = widths(direction);
  uint8_t form = header.general ? kGeneralBit : header.frame_flags;
  form |= (header.full_number ? kFullNumberBit : 0) | (header.repair ? kRepairBit : 0) |
          (header.ack_has_differences ? kAckDifferencesBit : 0) |
          (header.wide_ack ? kWideAckBit : 0);
  out.u8(form | (header.has_ack ? kAckBit : 0));
  if (direction == Direction::to_server) out.u16(header.id);
  out.fixed(low_bits(header.number.value, w.number_bits) | header.stamp << w.number_bits,
            (w.number_bits + w.stamp_bits) / 8);
  if (header.full_number) out.fixed(header.number.value >> w.number_bits, kHighNumberBytes);
}

size_t header_bytes(Direction direction, bool full_number) {
  const Widths w = widths(direction);
  return 1 + (direction == Direction::to_server ? sizeof(ConnectionId) : 0) +
         (w.number_bits + w.stamp_bits) / 8 + (full_number ? kHighNumberBytes : 0);
}

Header read_header(Reader& in, Direction direction, PacketNumber expected) {
  const Widths w = widths(direction);
  const uint8_t first = in.u8();
  Header header;
  header.general = (first & kGeneralBit) != 0;
  header.has_ack = (first & kAckBit) != 0;
  header.full_number = header.general && (first & kFullNumberBit) != 0;
  header.repair = header.general && (first & kRepairBit) != 0;
  header.has_rows = (first & kRowsBit) != 0;
  header.ack_has_differences = (first & kAckDifferencesBit) != 0;
  header.wide_ack = (first & kWideAckBit) != 0;
  header.frame_flags = first & kFrameFlagsMask;
  if (direction == Direction::to_server) header.id = in.u16();
  const uint64_t packed = in.fixed((w.number_bits + w.stamp_bits) / 8);
  header.stamp = packed >> w.number_bits;
  const uint64_t low = low_bits(packed, w.number_bits);
  const int64_t number =
      header.full_number ? static_cast<int64_t>(in.fixed(kHighNumberBytes) << w.number_bits | low)
                         : expand(low, w.number_bits, static_cast<int64_t>(expected.value));
  if (number <= 0 || static_cast<uint64_t>(number) >= kNumberLimit) in.fail();
  header.number = PacketNumber(static_cast<uint64_t>(number));
  return header;
}

void mark_rows(Buffer& packet) { packet.front() |= kRowsBit; }

void write_ack(const Ack& ack, Writer& out) {
  out.u16(ack.newest_low);
  const int64_t units = ack.wait ? (*ack.wait + kAckWaitUnit / 2) / kAckWaitUnit : kAckWaitUnknown;
  out.u8(std::clamp<int64_t>(units, 0, kAckWaitUnknown));
  out.raw(ack.bitmap);
  out.raw(ack.differences);
}

Ack read_ack(Reader& in, size_t bitmap_bytes) {
  Ack ack;
  ack.newest_low = in.u16();
  if (const uint8_t units = in.u8(); units != kAckWaitUnknown) ack.wait = units * kAckWaitUnit;
  ack.bitmap = in.raw(bitmap_bytes);
  return ack;
}

Ack read_leading_ack(Reader& in, const Header& header) {
  const size_t bitmap_bytes = header.repair && header.wide_ack ? in.u8() : kShortAckBitmapBytes;
  if (bitmap_bytes > kMaxWideAckBitmapBytes) in.fail();
  Ack ack = read_ack(in, bitmap_bytes);
  if (header.repair && header.ack_has_differences) ack.differences = in.raw(bitmap_bytes);
  return ack;
}

uint32_t echo_of(Bytes packet) {
  return packet.size() < kCheckBytes ? 0 : Reader(packet.last(kCheckBytes)).u32();
}

ConnectionId connection_id(Bytes packet) {
  Reader in(packet);
  return (in.u8() & kHandshakeBit) != 0 ? 0 : in.u16();
}

}  // namespace snaprelay::link
