#include "link/connection.hpp"

namespace snaprelay::link {

std::optional<Connection::Opened> Connection::open(Bytes packet) const {
  Reader in(packet);
  const Header header = read_header(in, opposite(outbound_), received_.newest() + 1);
  if (!in.ok()) return std::nullopt;
  const Seal& seal = is_server() ? agreement_.to_server : agreement_.to_client;
  const std::optional<Bytes> body =
      seal.open(header.number, packet.size() - in.remaining(), packet, workspace_.plaintext);
  if (!body) return std::nullopt;
  return Opened{header, *body};
}

Received Connection::handle(const Opened& opened, Instant now) {
  const Header& header = opened.header;
  if (received_.too_old(header.number) || received_.seen(header.number)) {
    reporter_.drop(received_.seen(header.number) ? DropReason::duplicate : DropReason::late);
    return {};
  }
  const bool newest = header.number > received_.newest();
  Incoming packet{header.number,
                  received_.arrive(header, now, reporter_),
                  now,
                  {},
                  {.authentic = true, .newest = newest}};
  if (header.full_number) packet.duty.within(ack_wait(now));

  Reader in(opened.body);
  if (header.has_ack) {
    const Ack ack = read_ack(in, 2);
    if (in.ok()) handle_ack(ack, now);
  }
  if (!header.general)
    handle_fragment(read_compact_head(in, header, opposite(outbound_)), in, packet);
  // Each type counts once, which bounds the work that one packet can cause.
  std::bitset<256> handled;
  while (in.remaining() > 0) {
    const uint8_t type = in.u8();
    Reader body(in.sized());
    if (in.ok() && !handled[type]) handle_message(static_cast<MessageType>(type), body, packet);
    handled[type] = true;
    if (!body.ok()) in.fail();
  }
  if (!in.ok()) {
    reporter_.drop(DropReason::malformed);
  } else if (packet.duty.taken) {
    received_.acknowledge(header.number, now, packet.duty.wait);
  }
  return packet.received;
}

void Connection::handle_ack(const Ack& ack, Instant now) {
  const auto outcome = sent_.handle_ack(ack, now, reporter_, [&](PacketNumber number, Cargo cargo) {
    switch (cargo.kind) {
      case Cargo::Kind::fragment:
        return sender_.on_acked(cargo);
      case Cargo::Kind::profile_chunk:
        return profiles_.on_chunk_acked(cargo.owner, cargo.index, now);
      case Cargo::Kind::release:
        return encoder_.kept().on_release_acked(number);
      case Cargo::Kind::restarted:
        announce_restart_at_ = kNever;
        return;
      case Cargo::Kind::nothing:
        return;
    }
  });
  if (outcome.advanced) {
    waiting_since_ = kNever;
    silent_ = false;
  }
  if (outcome.gap_from != 0) {
    ack_query_ = outcome.gap_from;
    sender_.postpone_losses(now + sent_.timeout());
  }
  sender_.settle(now);
  sent_.trim(sender_.first_open_serial());
}

void Connection::handle_message(MessageType type, Reader& in, Incoming& packet) {
  const Instant now = packet.now;
  switch (type) {
    case MessageType::ping:
      return packet.duty.within(ack_wait(now));
    case MessageType::frame:
      return handle_fragment(read_frame_head(in, packet.number, opposite(outbound_)), in, packet);
    case MessageType::long_ack:
      if (in.remaining() < 3) return in.fail();
      return handle_ack(read_ack(in, std::min(in.remaining() - 3, kMaxAckBitmapBytes)), now);
    case MessageType::ack_query:
      return received_.repeat_from(in.varint(), now);
    case MessageType::undecodable:
      return sender_.on_undecodable(in.varint(), now);
    case MessageType::release:
      packet.duty.within(ack_wait(now));
      return receiver_.handle_release(in, packet.number, now);
    case MessageType::profile_chunk:
      return handle_profile_chunk(in, packet);
    case MessageType::profile_result:
      if (is_server()) profiles_.handle_result(in);
      return;
    case MessageType::restarted:
      return handle_restarted(in, packet);
    case MessageType::address_proof:
      packet.received.address_proof = in.u64();
      return packet.duty.within({});
    case MessageType::close:
      closed_ = true;
      return;
  }
}

void Connection::handle_fragment(const FrameHead& head, Reader& in, Incoming& packet) {
  const Bytes piece = in.rest();
  if (!in.ok()) return;
  inbound_cadence_.note(packet.now);
  const FrameReceiver::Outcome outcome = receiver_.handle(head, piece, profiles_, packet.now);
  packet.duty.taken &= outcome.taken;
  // Until a first frame is ACKed, every frame after it costs as much again.
  const bool urgent = outcome.frame && head.keep && head.reference == 0 && head.fragments > 1;
  packet.duty.within(urgent ? Duration{} : ack_wait(packet.now));
  if (outcome.undecodable) undecodable_ = head.id;
  packet.received.frame = outcome.frame;
  if (packet.received.frame) {
    packet.received.frame->sent_at =
        packet.sent_at - head.age * widths(opposite(outbound_)).stamp_unit;
  }
}

void Connection::handle_profile_chunk(Reader& in, Incoming& packet) {
  if (is_server() || packet.number < peer_first_number_) return;
  const Epoch before = profiles_.active_epoch();
  packet.duty.taken &= profiles_.handle_chunk(in, packet.now);
  packet.duty.within(std::chrono::milliseconds(2));
  if (profiles_.active_epoch() != before) profile_completed_by_ = packet.number;
}

void Connection::handle_restarted(Reader& in, Incoming& packet) {
  packet.duty.within({});
  const PacketNumber first = in.varint();
  if (!in.ok() || first <= peer_first_number_ || first > packet.number) return;
  peer_first_number_ = first;
  encoder_.on_peer_restarted();
  sender_.unpin_all();
  receiver_.on_peer_restarted(first, packet.now);
  // If the first notice was lost, the profile may already be one from after the restart.
  if (profile_completed_by_ < first) profiles_.forget();
}

Duration Connection::ack_wait(Instant now) const {
  // If our own frames are flowing, it pays to wait for the next one and ride on it.
  const Duration own_gap = outbound_cadence_.gap + outbound_cadence_.gap / 4;
  const bool flowing = now - outbound_cadence_.last < 2 * own_gap &&
                       outbound_cadence_.gap <= kMaxAckWait + kMaxAckWait / 4;
  // Just under the peer's interval, so that its next frame can already use the ACK's news.
  const Duration alone = inbound_cadence_.gap * 3 / 4;
  return std::min(flowing ? std::max(own_gap, alone) : alone, kMaxAckWait);
}

}  // namespace snaprelay::link
