#pragma once

#include <bitset>
#include <optional>

#include "base/bytes.hpp"
#include "base/time.hpp"
#include "link/transport/ids.hpp"

// The erasure code on the wire. A *source* is what a packet held of a frame, and a *row* is a
// weighted sum of sources; docs/protocol.md is the specification.
namespace snaprelay::link {

/// How many packets back a row can reach.
inline constexpr size_t kRowReach = 128;
inline constexpr size_t kMaxRowsPerPacket = 8;
/// No row covers an older source. The frame would be stale, and a stamp towards the server wraps
/// after a second.
inline constexpr Duration kRepairHorizon = std::chrono::milliseconds(750);
/// What each end holds of sources. It is reached only on paths with jumbo packets.
inline constexpr size_t kMaxSourceBytes = 256 << 10;

/// Bit i stands for the packet i + 1 before the one that carries the row.
using Coverage = std::bitset<kRowReach>;

struct Row {
  Coverage coverage;
  /// Sources are padded with zeros or cut to this length.
  Bytes sum;
  /// Another row follows in the packet.
  bool more = false;
};

/// The most that repair adds to a packet with a frame, or to the row that resends it.
inline constexpr size_t kRepairOverheadBytes = 16;

/// Replaces `source` by that of a packet. `frame_part` is its body from the contents byte on.
void write_source(uint64_t stamp, Bytes frame_part, Buffer& source);
struct Source {
  /// The low bits.
  uint16_t stamp = 0;
  Bytes frame_part;
};
std::optional<Source> read_source(Bytes source);

/// The weight of the source with that bit in the `index`th row of a packet. Never 0.
uint8_t row_weight(PacketNumber carrier, size_t index, size_t bit);

/// What a row of that length takes in a packet.
size_t row_bytes(const Coverage& coverage, size_t sum_bytes);
/// Writes all that comes before the sum.
void write_row_head(const Coverage& coverage, size_t sum_bytes, Writer& out);
/// Says that another row follows the one whose first byte this is.
void mark_more_rows(uint8_t& first_byte);
Row read_row(Reader& in, PacketNumber carrier);

}  // namespace snaprelay::link
