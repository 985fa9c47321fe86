#pragma once

#include "link/transport/ack_timer.hpp"
#include "link/transport/handshake_wire.hpp"
#include "link/transport/liveness.hpp"
#include "link/transport/path.hpp"
#include "link/transport/received_packets.hpp"
#include "link/transport/sent_packets.hpp"

namespace snaprelay::link {

/// A packet that passed its check.
struct OpenedPacket {
  Header header;
  Bytes body;
};

/// One end's packets: it numbers, seals and opens them, and lets ACKs ride on them. It does not
/// know what they carry.
class Transport {
 public:
  /// Packets are written into `packet`.
  Transport(Direction outbound, const Agreement& agreement, PacketNumber first, Buffer& packet,
            Reporter& reporter);

  Direction outbound() const { return outbound_; }
  Direction inbound() const { return opposite(outbound_); }
  const Agreement& agreement() const { return agreement_; }
  /// The check or the tag.
  size_t seal_bytes() const { return seal(outbound_).overhead_bytes(); }

  /// Nothing unless the packet belongs to this session. The body may lie in `plaintext`.
  std::optional<OpenedPacket> open(Bytes packet, Buffer& plaintext) const;

  /// How soon a notice that must arrive is repeated.
  Duration notice_gap() const {
    return liveness.silent() ? kServerProbeGap : std::min(sent.timeout(), kClientProbeGap);
  }

  /// The peer could no longer tell the next number from its low bits.
  bool needs_full_number() const;
  /// What the MTU leaves for the next packet's body.
  size_t body_room_bytes() const {
    return path.mtu() - header_bytes(outbound_, needs_full_number()) - seal_bytes();
  }
  /// Writes the header, and the ACK if one is owed and fits beside `body_bytes`. The body is then
  /// appended to packet().
  void begin_packet(Header header, Instant stamped, Instant now, size_t body_bytes = 0);
  /// The same in the repair form. The ACK is left out if it would end past `ack_end`. Returns the
  /// stamp's bits.
  uint64_t begin_repair_packet(Instant stamped, size_t ack_end, Instant now);
  /// Whether begin_packet() writes the repair form. There, `header.wide_ack` allows any ACK.
  void set_repair_form(bool repair) { repair_form_ = repair; }
  bool repair_form() const { return repair_form_; }
  Buffer& packet() { return packet_; }
  void end_packet(SentContents contents, bool wants_ack, Instant now);

  /// Writes an MTU probe; false if none is due.
  bool write_probe(Instant now);

  SentPackets sent;
  ReceivedPackets received;
  AckTimer ack_timer;
  Liveness liveness;
  Path path;

 private:
  const Seal& seal(Direction direction) const {
    return direction == Direction::to_client ? agreement_.to_client : agreement_.to_server;
  }

  void start_header(Header& header, Instant stamped);

  Direction outbound_;
  Agreement agreement_;
  Buffer& packet_;
  size_t header_bytes_ = 0;
  bool repair_form_ = false;
};

}  // namespace snaprelay::link
