#pragma once

#include "base/direction.hpp"
#include "link/types.hpp"

// The packets of an established session; docs/protocol.md is the specification.
namespace snaprelay::link {

inline constexpr uint8_t kProtocolVersion = 1;

/// Counts a direction's packets from 1 and is never reused. A frame is named by its first packet's.
using PacketNumber = uint64_t;
/// Names a profile within a session. 0 means none.
using Epoch = uint32_t;

inline constexpr uint8_t kHandshakeBit = 0x80;
inline constexpr size_t kCheckBytes = 4;
inline constexpr size_t kTagBytes = 16;
inline constexpr size_t kMaxAckBitmapBytes = 128;
/// The most that anything but its payload and the check or tag adds to a fragment's packet.
inline constexpr size_t kFragmentOverheadBytes = 42;
inline constexpr size_t kMaxFragments = 384;
static_assert(kMaxFragments * (kMinMtu - kFragmentOverheadBytes - kTagBytes) >= kMaxFrameBytes);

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

/// The number nearest to `expected` that ends in those low bits.
int64_t expand(uint64_t low, int bits, int64_t expected);

/// How a frame was coded.
struct FrameHead {
  PacketNumber id = 0;
  /// 0 for frame -1 of `epoch`.
  PacketNumber reference = 0;
  Epoch epoch = 0;
  /// Stamp units from the game's sending to this packet's.
  uint32_t age = 0;
  uint16_t check = 0;
  uint16_t fragment = 0;
  uint16_t fragments = 1;
  uint8_t lane = 0;
  bool keep = false;
  bool coded = false;
  bool pinned = false;
};

/// The part of a packet that is never encrypted.
struct Header {
  /// The body holds messages, not one compact frame.
  bool general = false;
  bool has_ack = false;
  /// All of the number is sent. General packets only.
  bool full_number = false;
  /// A compact frame's lane, keep and coded bits.
  uint8_t frame_flags = 0;
  ConnectionId id = 0;
  PacketNumber number = 0;
  uint64_t stamp = 0;
};
void write_header(const Header& header, Direction direction, Writer& out);
/// The stamp is left as its low bits.
Header read_header(Reader& in, Direction direction, PacketNumber expected);

struct Ack {
  uint16_t newest_low = 0;
  /// Unknown if it was too long to say.
  std::optional<Duration> wait;
  /// Bit i, from the low bit of the first byte, stands for the packet i + 1 before the newest.
  Bytes bitmap;
};
void write_ack(const Ack& ack, Writer& out);
Ack read_ack(Reader& in, size_t bitmap_bytes);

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
};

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

uint8_t frame_flags(const FrameHead& head);
bool fits_compact(const FrameHead& head, PacketNumber number);
void write_compact_head(const FrameHead& head, Direction direction, Writer& out);
FrameHead read_compact_head(Reader& in, const Header& header, Direction direction);
void write_frame_head(const FrameHead& head, PacketNumber number, Direction direction, Writer& out);
FrameHead read_frame_head(Reader& in, PacketNumber number, Direction direction);

uint16_t frame_check(Bytes frame, PacketNumber id, Direction direction);

/// The last four bytes: the check, or the end of the tag. Stateless replies echo them.
uint32_t echo_of(Bytes packet);

}  // namespace snaprelay::link
