#pragma once

#include "link/stream/stream.hpp"

namespace snaprelay::link {

/// The small messages that the peer is owed, and the packets without frames that carry them.
class ControlMessages {
 public:
  ControlMessages(Transport& transport, Stream& stream)
      : transport_(transport),
        stream_(stream),
        first_number_(transport.sent.next_number()),
        drop_late_(transport.agreement().terms.drop_late != 0) {}

  void query_acks(PacketNumber from) { ack_query_ = from; }
  void report_undecodable(FrameId id) { undecodable_ = id; }
  void prove_address(uint64_t cookie) { address_proof_ = cookie; }
  /// The notice is repeated until it is ACKed.
  void announce_restart();
  /// Server: whether the client is to drop late frames. A change is repeated until it is ACKed.
  void set_drop_late(bool drop);
  /// After a restart of either end, the client's policy may be that of the handshake or a later
  /// one.
  void repeat_late_policy();
  void on_acked(PacketNumber number, const SentContents& contents);

  /// Queues one goodbye.
  void close() { owes_close_ = !closed_; }
  void on_peer_closed() { closed_ = true; }
  bool closed() const { return closed_; }

  Instant deadline() const;
  /// Writes a packet; false if none is due.
  bool write(Instant now);

 private:
  bool owes_profile_result() const {
    return stream_.profile_receiver && stream_.profile_receiver->owes_result();
  }
  bool owes_probes_lost() const {
    return transport_.path.probes_lost() != probes_lost_told_ &&
           transport_.agreement().version().mtu_ceiling;
  }
  Instant path_ping_deadline() const {
    return transport_.liveness.silent() ? kNever : transport_.path.ping_deadline();
  }
  void write_notices(Instant now);
  void write_owed(Instant now);

  Transport& transport_;
  Stream& stream_;
  PacketNumber first_number_;
  Instant announce_restart_at_ = kNever;
  bool drop_late_;
  Instant late_policy_at_ = kNever;
  /// Only the ACK of a packet from here on confirms the present policy.
  PacketNumber late_policy_from_;
  PacketNumber ack_query_;
  FrameId undecodable_;
  std::optional<uint64_t> address_proof_;
  uint64_t probes_lost_told_ = 0;
  bool owes_close_ = false;
  bool closed_ = false;
};

}  // namespace snaprelay::link
