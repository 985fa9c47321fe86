#pragma once

#include "link/repair/row.hpp"
#include "link/stream/frame_wire.hpp"
#include "link/transport/transport.hpp"

namespace snaprelay::link {

/// In stamp units. It stays within the bytes that the fragment overhead allows for.
inline constexpr uint32_t kOldestAge = (1 << 21) - 1;

/// A frame that waited longer states its age. As the packet's stamp, its time could lie so far from
/// that of the packets around it that the peer would expand the low bits wrongly.
inline constexpr Duration kOldestStamp = std::chrono::milliseconds(250);
/// So does one that waited this long, if there is room. The peer takes a stamp for the time at
/// which its ACK left, and a wait that changes would look like a queue on its own way out.
inline constexpr Duration kOldestTrueStamp = std::chrono::milliseconds(10);

/// What fits a packet, under the MTU as it stands.
class PacketRoom {
 public:
  explicit PacketRoom(const Transport& transport) : transport_(transport) {}

  /// The payload that a fragment may have, whatever its head and with an ACK.
  size_t piece_bytes() const {
    return transport_.path.mtu() - kFragmentOverheadBytes - transport_.seal_bytes() -
           repair_bytes();
  }

  /// `aged`: the frame must state its age.
  bool goes_compact(const FrameHead& head, PacketNumber number, bool aged) const {
    return !aged && fits_compact(head, number) && !transport_.needs_full_number();
  }

  /// At most what the frame or fragment takes of the body of packet `number`.
  size_t body_bytes(FrameHead head, size_t payload_bytes, PacketNumber number, bool aged) const {
    const Direction outbound = transport_.outbound();
    if (goes_compact(head, number, aged)) return compact_head_bytes(head, outbound) + payload_bytes;
    head.age = aged ? kOldestAge : 0;
    return message_bytes(frame_head_bytes(head, number, outbound) + payload_bytes);
  }

  /// Whether the frame can go in that packet uncut, if no ACK rides along.
  bool holds(const FrameHead& head, size_t payload_bytes, PacketNumber number, bool aged) const {
    return payload_bytes <= piece_bytes() ||
           body_bytes(head, payload_bytes, number, aged) + repair_bytes() <=
               transport_.body_room_bytes();
  }

  /// Whether a piece that has waited so long states its age of its own accord.
  bool tells_wait(const FrameHead& head, size_t piece_bytes, Duration waited) const {
    return waited > kOldestTrueStamp && transport_.agreement().version().true_stamps &&
           holds(head, piece_bytes, transport_.sent.next_number(), true);
  }

 private:
  /// A frame must also fit the row that would rebuild it.
  size_t repair_bytes() const { return transport_.repair_form() ? kRepairOverheadBytes : 0; }

  const Transport& transport_;
};

}  // namespace snaprelay::link
