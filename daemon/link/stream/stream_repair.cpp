#include "link/stream/stream_repair.hpp"

#include <algorithm>

#include "link/stream/repair_wire.hpp"

namespace snaprelay::link {
namespace {

/// With more rows owed than this, riding would take too many ticks to catch up.
constexpr size_t kMostWaitingRows = 4;
/// On a bursty path, a packet right behind a frame of so few pieces would be lost in the same
/// burst.
constexpr size_t kUsualBurstPackets = 3;

}  // namespace

void StreamRepair::write_piece(const FrameHead& head, Bytes piece, Instant stamped, Late late,
                               size_t mtu, Instant now) {
  const PacketNumber number = transport_.sent.next_number();
  frame_part_.clear();
  Writer out(frame_part_);
  write_repair_head(head, number, transport_.outbound(), out);
  out.raw(piece);

  // A piece that was cut for a wider path leaves no room, and goes as it is.
  const size_t taken_bytes = frame_part_.size() + transport_.seal_bytes();
  const size_t before_frame = mtu - std::min(mtu, taken_bytes);
  Buffer& packet = transport_.packet();
  const uint64_t stamp = transport_.begin_repair_packet(stamped, before_frame, now);
  const size_t safe_bytes = transport_.path.safe_size(now);
  const size_t room_bytes = safe_bytes - std::min(safe_bytes, taken_bytes + packet.size());
  write_rows(room_bytes, now);
  const bool rows_only_ride = sender.policy().bursty() && head.fragments <= kUsualBurstPackets;
  if (rows_only_ride) sender.drop_credit(now);
  Writer(packet).raw(frame_part_);

  RepairSender::Role role{.in_chain = head.in_chain};
  if (late == Late::drop && !head.in_chain && head.fragments == 1) role.superseded_in = head.lane;
  const Duration ack_delay = transport_.sent.rtt().smoothed() + transport_.ack_timer.peer_wait() +
                             2 * reporter_.stats.jitter;
  sender.add_source(number, stamp, stamped, frame_part_, role, ack_delay, now);
  if (rows_only_ride && !sender.owes_resend() &&
      sender.next_row_bytes(number + 1, now) > room_bytes) {
    sender.drop_credit(now);
  }
  room_beside_frame_ = room_bytes;
  crowded_ = is_crowded(number + 1, now);
}

bool StreamRepair::is_crowded(PacketNumber carrier, Instant now) const {
  return sender.rows_owed() > kMostWaitingRows ||
         sender.next_row_bytes(carrier, now) > room_beside_frame_;
}

void StreamRepair::write_rows(size_t room_bytes, Instant now) {
  Buffer& packet = transport_.packet();
  const size_t before_bytes = packet.size();
  if (!sender.write_rows(transport_.sent.next_number(), room_bytes, packet, now)) return;
  mark_rows(packet);
  reporter_.repair_sent(packet.size() - before_bytes);
}

Instant StreamRepair::deadline() const {
  const Instant owed_since = sender.owed_since();
  return crowded_ ? owed_since : std::max(owed_since, transport_.ack_timer.next_frame_by());
}

bool StreamRepair::write_rows_alone(size_t mtu, Instant now) {
  const size_t row_bytes = sender.next_row_bytes(transport_.sent.next_number(), now);
  const size_t body_end = mtu - transport_.seal_bytes();
  if (row_bytes == 0 || kLongestHeaderBytes + row_bytes > body_end) {
    sender.drop_owed();
    return false;
  }
  // If a resend is lost too, only the next ACK can show it.
  const bool wants_ack = sender.owes_resend();
  transport_.begin_repair_packet(now, body_end - row_bytes, now);
  const size_t safe_bytes = transport_.path.safe_size(now) - transport_.seal_bytes();
  write_rows(std::max(safe_bytes - transport_.packet().size(), row_bytes), now);
  transport_.end_packet({}, wants_ack, now);
  crowded_ = crowded_ && is_crowded(transport_.sent.next_number(), now);
  return true;
}

}  // namespace snaprelay::link
