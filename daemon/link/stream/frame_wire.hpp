#pragma once

#include "link/transport/mtu.hpp"
#include "link/transport/wire.hpp"

// How frames travel in packets; docs/protocol.md is the specification.
namespace snaprelay::link {

/// Names a profile within a session. 0 means none.
using Epoch = uint32_t;

/// The most that anything but its payload and the check or tag adds to a fragment's packet.
inline constexpr size_t kFragmentOverheadBytes = 42;
inline constexpr size_t kMaxFragments = 384;
static_assert(kMaxFragments * (kMinMtu - kFragmentOverheadBytes - kTagBytes) >= kMaxFrameBytes);

/// How many ids back the receiver tells one frame from another.
inline constexpr size_t kFrameWindow = 16384;

/// How a frame was coded.
struct FrameHead {
  FrameId id;
  /// None for frame -1 of `epoch`.
  FrameId reference;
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
  /// Its reference is its lane's last coded frame, for which the decoder waits if need be.
  bool chained = false;
  /// Of a chained frame that is kept: the lane's root, below which frames are retired.
  FrameId root;
  /// It is chained, or the next frame may be chained to it. Only the sender knows this.
  bool in_chain = false;
};

constexpr size_t count_fragments(size_t payload_bytes, size_t piece_bytes) {
  return payload_bytes <= piece_bytes ? 1 : (payload_bytes - 1) / piece_bytes + 1;
}

uint8_t frame_flags(const FrameHead& head);
bool fits_compact(const FrameHead& head, PacketNumber number);
void write_compact_head(const FrameHead& head, Direction direction, Writer& out);
/// `adjacent`: the reference is the id before, and has no byte.
FrameHead read_compact_head(Reader& in, const Header& header, Direction direction,
                            bool adjacent = false);
void write_frame_head(const FrameHead& head, PacketNumber number, Direction direction, Writer& out);
FrameHead read_frame_head(Reader& in, PacketNumber number, Direction direction);

/// What the two writers above write.
size_t compact_head_bytes(const FrameHead& head, Direction direction);
size_t frame_head_bytes(const FrameHead& head, PacketNumber number, Direction direction);

uint16_t frame_check(Bytes frame, FrameId id, Direction direction);

}  // namespace snaprelay::link
