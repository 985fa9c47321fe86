#include "link/transport/transport.hpp"

#include "base/assert.hpp"

namespace snaprelay::link {

Transport::Transport(Direction outbound, const Agreement& agreement, PacketNumber first,
                     Buffer& packet)
    : sent(first),
      received(opposite(outbound)),
      liveness(outbound == Direction::to_server),
      outbound_(outbound),
      agreement_(agreement),
      packet_(packet) {}

std::optional<OpenedPacket> Transport::open(Bytes packet, Buffer& plaintext) const {
  Reader in(packet);
  const Header header = read_header(in, inbound(), received.newest() + 1);
  if (!in.ok()) return std::nullopt;
  const std::optional<Bytes> body =
      seal(inbound()).open(header.number, packet.size() - in.remaining(), packet, plaintext);
  if (!body) return std::nullopt;
  return OpenedPacket{header, *body};
}

bool Transport::needs_full_number() const {
  const uint64_t reach = uint64_t{1} << (widths(outbound_).number_bits - 1);
  return sent.next_number() - sent.newest_acked() >= reach - reach / 8;
}

void Transport::begin_packet(Header header, Instant stamped, Instant now) {
  header.has_ack = received.owes_ack() && received.short_ack_suffices();
  header.full_number = needs_full_number();
  SNAPRELAY_ASSERT(header.general || !header.full_number);
  header.id = static_cast<ConnectionId>(agreement_.terms.id);
  header.number = sent.next_number();
  header.stamp = stamped.time_since_epoch() / widths(outbound_).stamp_unit;
  packet_.clear();
  Writer out(packet_);
  write_header(header, outbound_, out);
  header_bytes_ = packet_.size();
  if (header.has_ack) received.write_short_ack(now, out);
}

void Transport::end_packet(SentContents contents, bool wants_ack, Instant now) {
  seal(outbound_).close(sent.next_number(), header_bytes_, packet_);
  sent.record(now, echo_of(packet_), contents);
  if (!wants_ack) return;
  // A server cannot answer a shorter packet with a cookie, so that does not stand in for a ping.
  liveness.on_ack_requested(
      now, outbound_ == Direction::to_client || packet_.size() >= kCookieReplyBytes);
}

}  // namespace snaprelay::link
