#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "base/direction.hpp"
#include "base/time.hpp"
#include "link/transport/ids.hpp"

// The packets of an established session; docs/protocol.md is the specification.
namespace snaprelay::link {

inline constexpr uint8_t kHandshakeBit = 0x80;
inline constexpr size_t kCheckBytes = 4;
inline constexpr size_t kTagBytes = 16;
/// With all of the number, towards the server.
inline constexpr size_t kLongestHeaderBytes = 11;
inline constexpr size_t kMaxAckBitmapBytes = 128;
/// The bitmap of an ACK at the start of a body.
inline constexpr size_t kShortAckBitmapBytes = 2;
/// The longest bitmap in the repair form, so that two fit in the smallest packet.
inline constexpr size_t kMaxWideAckBitmapBytes = 64;
/// An ACK without its bitmap.
inline constexpr size_t kAckHeadBytes = 3;

/// Towards the server the fields are narrower, to make room for the connection id.
struct Widths {
  int number_bits;
  int stamp_bits;
  Duration stamp_unit;
  size_t frame_check_bytes;
};

/// What the full packet number can hold in either direction.
inline constexpr uint64_t kNumberLimit = uint64_t{1} << 52;

constexpr Widths widths(Direction direction) {
  return direction == Direction::to_client ? Widths{16, 16, std::chrono::microseconds(125), 2}
                                           : Widths{12, 12, std::chrono::microseconds(250), 1};
}

constexpr uint64_t low_bits(uint64_t value, int bits) {
  return value & ((uint64_t{1} << bits) - 1);
}

/// The number nearest to `expected` that ends in those low bits.
int64_t expand(uint64_t low, int bits, int64_t expected);

/// The part of a packet that is never encrypted.
struct Header {
  /// The body holds messages, not one compact frame.
  bool general = false;
  bool has_ack = false;
  /// All of the number is sent. General packets only.
  bool full_number = false;
  /// The repair form, of a general packet, and what its body holds.
  bool repair = false;
  bool has_rows = false;
  bool ack_has_differences = false;
  bool wide_ack = false;
  /// A compact frame's lane, keep and coded bits.
  uint8_t frame_flags = 0;
  ConnectionId id = 0;
  PacketNumber number;
  uint64_t stamp = 0;
};
void write_header(const Header& header, Direction direction, Writer& out);
size_t header_bytes(Direction direction, bool full_number);
/// The stamp is left as its low bits.
Header read_header(Reader& in, Direction direction, PacketNumber expected);
/// Sets `has_rows` in a packet that is being written.
void mark_rows(Buffer& packet);
/// The contents byte of a packet of the repair form that holds messages and no frame.
inline constexpr uint8_t kMessagesFollow = 0x20;

struct Ack {
  /// How far before the newest it speaks of packets.
  size_t reach() const { return 8 * bitmap.size(); }
  /// Outside the repair form, a packet counts as arrived only if it was taken too.
  bool arrived(size_t back) const { return back == 0 || bit(bitmap, back - 1); }
  bool taken(size_t back) const {
    return differences.empty() ? arrived(back)
                               : back < reach() && arrived(back) != bit(differences, back);
  }
  static bool bit(Bytes bits, size_t index) { return (bits[index / 8] >> (index % 8) & 1) != 0; }

  uint16_t newest_low = 0;
  /// Unknown if it was too long to say.
  std::optional<Duration> wait;
  /// Bit i, from the low bit of the first byte, stands for the packet i + 1 before the newest.
  Bytes bitmap;
  /// Empty, or as long as the bitmap. Bit i is set if the packet i before the newest was rebuilt
  /// and taken, or arrived and was not taken.
  Bytes differences;
};
void write_ack(const Ack& ack, Writer& out);
Ack read_ack(Reader& in, size_t bitmap_bytes);
/// The ACK at the start of a body, in the form that the header gives.
Ack read_leading_ack(Reader& in, const Header& header);

/// A receiver skips the types that it does not know.
enum class MessageType : uint8_t {
  ping = 1,
  frame,
  long_ack,
  ack_query,
  undecodable,
  release,
  profile_chunk,
  profile_result,
  restarted,
  address_proof,
  close,
  // Version 2.
  late_policy = 12,
  probes_lost,
};

constexpr size_t varint_bytes(uint64_t value) {
  size_t bytes = 1;
  for (; value >= 0x80; value >>= 7) ++bytes;
  return bytes;
}

/// A message with its type and length.
constexpr size_t message_bytes(size_t content_bytes) {
  return 1 + varint_bytes(content_bytes) + content_bytes;
}

/// Appends a message whose body `write_body` writes.
template <typename WriteBody>
void write_message(MessageType type, Buffer& out, WriteBody write_body) {
  out.push_back(static_cast<uint8_t>(type));
  out.push_back(0);
  const size_t start = out.size();
  Writer body(out);
  write_body(body);
  Buffer::size_type length = out.size() - start;
  size_t at = start - 1;
  for (; length >= 0x80; length >>= 7) {
    out[at++] = static_cast<uint8_t>(length | 0x80);
    out.insert(out.begin() + static_cast<ptrdiff_t>(at), 0);
  }
  out[at] = static_cast<uint8_t>(length);
}

/// The last four bytes: the check, or the end of the tag. Stateless replies echo them.
uint32_t echo_of(Bytes packet);
/// The id in a packet of an established session; 0 for a handshake or for junk.
ConnectionId connection_id(Bytes packet);

}  // namespace snaprelay::link
