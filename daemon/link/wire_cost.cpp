#include <algorithm>

#include "link/endpoint.hpp"
#include "link/stream/frame_wire.hpp"

namespace snaprelay::link {

WireCost wire_cost(size_t payload_bytes, bool coded, size_t mtu) {
  const size_t piece_bytes = mtu - kFragmentOverheadBytes - kCheckBytes;
  FrameHead head{.id = FrameId(2), .reference = FrameId(1), .coded = coded};
  const size_t uncut_bytes = header_bytes(Direction::to_client, false) +
                             compact_head_bytes(head, Direction::to_client) + payload_bytes +
                             kCheckBytes;
  head.fragments = uncut_bytes <= mtu ? 1 : count_fragments(payload_bytes, piece_bytes);
  WireCost cost{head.fragments, 0};
  Buffer packet;
  for (size_t left = payload_bytes; head.fragment < head.fragments; ++head.fragment) {
    const size_t bytes = head.fragments == 1 ? left : std::min(left, piece_bytes);
    left -= bytes;
    packet.clear();
    Writer out(packet);
    write_header({}, Direction::to_client, out);
    if (head.fragments == 1) {
      write_compact_head(head, Direction::to_client, out);
      packet.resize(packet.size() + bytes);
    } else {
      write_message(MessageType::frame, packet, [&](Writer& body) {
        write_frame_head(head, PacketNumber(2) + head.fragment, Direction::to_client, body);
        packet.resize(packet.size() + bytes);
      });
    }
    cost.bytes += packet.size() + kCheckBytes;
  }
  return cost;
}

}  // namespace snaprelay::link
