#include "link/packet_reader.hpp"

#include <bitset>

namespace snaprelay::link {

Received PacketReader::read(const OpenedPacket& opened, Instant arrived_at, Instant now) {
  const Header& header = opened.header;
  ReceivedPackets& received = transport_.received;
  if (received.too_old(header.number) || received.seen(header.number)) {
    reporter_.drop(received.seen(header.number) ? DropReason::duplicate : DropReason::late);
    return {};
  }
  const bool newest = header.number > received.newest();
  Incoming packet{.number = header.number,
                  .sent_at = received.arrive(header, arrived_at, reporter_),
                  .arrived_at = arrived_at,
                  .now = now,
                  .received = {.authentic = true, .newest = newest}};
  if (newest && transport_.inbound() == Direction::to_client) stream_.set_repair(header.repair);
  Reader in(opened.body);
  read_body(header, in, packet);
  if (in.ok()) {
    conclude(packet, header.repair);
  } else {
    reporter_.drop(DropReason::malformed);
  }
  return packet.received;
}

void PacketReader::conclude(const Incoming& packet, bool repair_form) {
  ReceivedPackets& received = transport_.received;
  if (packet.taken) {
    received.acknowledge(packet.number, packet.arrived_at, packet.now, packet.ack_wait);
  } else if (repair_form && packet.ack_wait) {
    received.owe_ack(packet.number, packet.now, *packet.ack_wait);
  }
}

void PacketReader::read_body(const Header& header, Reader& in, Incoming& packet) {
  if (header.full_number) ack_soon(packet);
  if (header.has_ack) {
    const Ack ack = read_leading_ack(in, header);
    if (in.ok()) handle_ack(ack, packet);
  }
  if (header.repair) {
    read_repair_body(header, in, packet);
  } else if (!header.general) {
    read_fragment(read_compact_head(in, header, transport_.inbound()), in, packet);
  }
  // Each type counts once, which bounds the work that one packet can cause.
  std::bitset<256> handled;
  while (in.remaining() > 0) {
    const uint8_t type = in.u8();
    Reader body(in.sized());
    if (in.ok() && !handled[type]) read_message(static_cast<MessageType>(type), body, packet);
    handled[type] = true;
    if (!body.ok()) in.fail();
  }
}

void PacketReader::handle_ack(const Ack& ack, const Incoming& packet) {
  SentPackets& sent = transport_.sent;
  transport_.path.on_ack(sent.newest_in(ack), ack, packet.sent_at, packet.arrived_at);
  const auto outcome = sent.handle_ack(ack, packet.arrived_at, reporter_,
                                       [&](PacketNumber number, const SentContents& contents) {
                                         stream_.on_acked(number, contents);
                                         control_.on_acked(number, contents);
                                       });
  stream_.on_ack(ack, packet.now);
  if (outcome.advanced) transport_.liveness.on_ack();
  if (outcome.gap_from) {
    control_.query_acks(outcome.gap_from);
    stream_.sender.postpone_losses(packet.now + sent.timeout());
  }
  stream_.sender.detect_losses(packet.now);
  sent.trim(stream_.sender.first_open());
}

void PacketReader::read_message(MessageType type, Reader& in, Incoming& packet) {
  switch (type) {
    case MessageType::ping:
      return ack_soon(packet);
    case MessageType::frame:
      return read_fragment(read_frame_head(in, packet.number, transport_.inbound()), in, packet);
    case MessageType::long_ack:
      if (in.remaining() < kAckHeadBytes) return in.fail();
      return handle_ack(read_ack(in, std::min(in.remaining() - kAckHeadBytes, kMaxAckBitmapBytes)),
                        packet);
    case MessageType::ack_query:
      return transport_.received.repeat_from(PacketNumber(in.varint()), packet.now);
    case MessageType::undecodable:
      return stream_.sender.on_undecodable(FrameId(in.varint()), packet.now);
    case MessageType::release:
      ack_soon(packet);
      return stream_.receiver.handle_release(in, packet.number, packet.now);
    case MessageType::profile_chunk:
      return read_profile_chunk(in, packet);
    case MessageType::profile_result:
      if (stream_.profile_sender) stream_.profile_sender->handle_result(in);
      return;
    case MessageType::restarted:
      return read_restarted(in, packet);
    case MessageType::address_proof:
      packet.received.address_proof = in.u64();
      return packet.ack_within({});
    case MessageType::close:
      return control_.on_peer_closed();
    case MessageType::late_policy:
      return read_late_policy(in, packet);
    case MessageType::probes_lost:
      return read_probes_lost(in);
  }
}

void PacketReader::read_fragment(const FrameHead& head, Reader& in, Incoming& packet) {
  const Bytes piece = in.rest();
  if (!in.ok()) return;
  transport_.ack_timer.on_frame_received(packet.now);
  const Duration sent_at = packet.sent_at - head.age * widths(transport_.inbound()).stamp_unit;
  const FrameReceiver::Outcome outcome = stream_.receiver.handle(
      head, piece, {packet.number, sent_at, packet.rebuilt}, stream_.profiles, packet.now);
  packet.taken &= outcome.taken;
  ack_soon(packet);
  // Until a first frame is ACKed, every frame after it costs as much again.
  if (outcome.delivered && head.keep && !head.reference && head.fragments > 1) {
    packet.ack_within({});
  }
  if (outcome.undecodable) control_.report_undecodable(head.id);
}

void PacketReader::read_profile_chunk(Reader& in, Incoming& packet) {
  if (!stream_.profile_receiver || packet.number < peer_first_number_) return;
  packet.taken &= stream_.profile_receiver->handle_chunk(in, packet.number, packet.now);
  ack_soon(packet);
}

void PacketReader::read_restarted(Reader& in, Incoming& packet) {
  packet.ack_within({});
  const PacketNumber first(in.varint());
  if (!in.ok() || first <= peer_first_number_ || first > packet.number) return;
  peer_first_number_ = first;
  stream_.on_peer_restarted(first, packet.now);
  control_.repeat_late_policy();
  peer_probes_lost_ = 0;
}

// A probe that was too large for the path leaves a gap in the numbers, but the game lost nothing.
void PacketReader::read_probes_lost(Reader& in) {
  const uint64_t total = in.varint();
  if (total <= peer_probes_lost_) return;
  uint64_t& missing = reporter_.stats.packets_missing;
  missing -= std::min(missing, total - peer_probes_lost_);
  peer_probes_lost_ = total;
}

void PacketReader::read_late_policy(Reader& in, Incoming& packet) {
  const bool drop = in.u8() != 0;
  ack_soon(packet);
  if (!in.ok() || transport_.inbound() != Direction::to_client) return;
  if (packet.number < late_policy_number_) return;
  late_policy_number_ = packet.number;
  stream_.receiver.set_told_to_drop(drop);
}

}  // namespace snaprelay::link
