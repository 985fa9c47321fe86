#include "link/transport/transport.hpp"

#include "base/assert.hpp"
#include "link/transport/mtu.hpp"

namespace snaprelay::link {

Transport::Transport(Direction outbound, const Agreement& agreement, PacketNumber first,
                     Buffer& packet, Reporter& reporter)
    : sent(first),
      received(opposite(outbound)),
      liveness(outbound == Direction::to_server),
      path(first, sent.rtt(), reporter),
      outbound_(outbound),
      agreement_(agreement),
      packet_(packet) {}

std::optional<OpenedPacket> Transport::open(Bytes packet, Buffer& plaintext) const {
  Reader in(packet);
  Header header = read_header(in, inbound(), received.newest() + 1);
  if (!in.ok()) return std::nullopt;
  header.repair = header.repair && agreement_.version().repair;
  const std::optional<Bytes> body =
      seal(inbound()).open(header.number, packet.size() - in.remaining(), packet, plaintext);
  if (!body) return std::nullopt;
  return OpenedPacket{header, *body};
}

bool Transport::needs_full_number() const {
  const uint64_t reach = uint64_t{1} << (widths(outbound_).number_bits - 1);
  return sent.next_number() - sent.newest_acked() >= reach - reach / 8;
}

void Transport::start_header(Header& header, Instant stamped) {
  header.full_number = needs_full_number();
  SNAPRELAY_ASSERT(header.general || !header.full_number);
  header.id = static_cast<ConnectionId>(agreement_.terms.id);
  header.number = sent.next_number();
  header.stamp = stamped.time_since_epoch() / widths(outbound_).stamp_unit;
  packet_.clear();
  Writer out(packet_);
  write_header(header, outbound_, out);
  header_bytes_ = packet_.size();
}

void Transport::begin_packet(Header header, Instant stamped, Instant now, size_t body_bytes) {
  if (repair_form_) {
    SNAPRELAY_ASSERT(header.general);
    constexpr size_t kShortAckEnd = kLongestHeaderBytes + kAckHeadBytes + 2 * kShortAckBitmapBytes;
    const size_t ack_end = header.wide_ack ? kMinMtu : kShortAckEnd;
    begin_repair_packet(stamped, body_bytes < path.mtu() ? ack_end : 0, now);
    packet_.push_back(kMessagesFollow);
    return;
  }
  header.wide_ack = false;
  header.has_ack = received.owes_ack() && received.short_ack_suffices() &&
                   body_bytes + kAckHeadBytes + kShortAckBitmapBytes <= body_room_bytes();
  start_header(header, stamped);
  Writer out(packet_);
  if (header.has_ack) received.write_short_ack(now, out);
}

uint64_t Transport::begin_repair_packet(Instant stamped, size_t ack_end, Instant now) {
  Header header{.general = true, .repair = true};
  ReceivedPackets::AckBits bits;
  Ack ack;
  if (received.owes_ack()) {
    ack = received.repair_ack(now, bits);
    const size_t ack_bytes = 1 + kAckHeadBytes + ack.bitmap.size() + ack.differences.size();
    const bool wide = ack.bitmap.size() != kShortAckBitmapBytes;
    header.has_ack = kLongestHeaderBytes + ack_bytes - (wide ? 0 : 1) <= ack_end;
    header.wide_ack = header.has_ack && wide;
    header.ack_has_differences = header.has_ack && !ack.differences.empty();
  }
  start_header(header, stamped);
  if (header.has_ack) {
    Writer out(packet_);
    if (header.wide_ack) out.u8(ack.bitmap.size());
    write_ack(ack, out);
    received.on_repair_ack_sent();
  }
  return low_bits(header.stamp, widths(outbound_).stamp_bits);
}

void Transport::end_packet(SentContents contents, bool wants_ack, Instant now) {
  seal(outbound_).close(sent.next_number(), header_bytes_, packet_);
  sent.record(now, echo_of(packet_), contents);
  path.on_sent(packet_.size(), contents.kind == SentContents::Kind::probe, now);
  if (!wants_ack) return;
  // A server cannot answer a shorter packet with a cookie, so that does not stand in for a ping.
  liveness.on_ack_requested(
      now, outbound_ == Direction::to_client || packet_.size() >= kCookieReplyBytes);
}

bool Transport::write_probe(Instant now) {
  const std::optional<size_t> bytes = path.next_probe(now);
  if (!bytes) return false;
  // A probe is likely to be lost, so it leaves no room for an ACK.
  begin_packet({.general = true}, now, now, path.mtu());
  // The length always takes three bytes, so that padding can give the packet any size.
  constexpr size_t kLengthBytes = 3;
  const size_t padding_bytes = *bytes - packet_.size() - 1 - kLengthBytes - seal_bytes();
  Writer out(packet_);
  out.u8(static_cast<uint8_t>(MessageType::ping));
  out.u8(padding_bytes | 0x80);
  out.u8(padding_bytes >> 7 | 0x80);
  out.u8(padding_bytes >> 14);
  packet_.resize(packet_.size() + padding_bytes);
  end_packet({SentContents::Kind::probe}, true, now);
  return true;
}

}  // namespace snaprelay::link
