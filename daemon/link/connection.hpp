#pragma once

#include "link/stream/frame_receiver.hpp"
#include "link/stream/frame_sender.hpp"
#include "link/transport/handshake_wire.hpp"
#include "link/transport/received_packets.hpp"

namespace snaprelay::link {

/// Where a session's counters stand, so that it can go on after a restart.
struct Counters {
  PacketNumber next_sent = 1;
  PacketNumber newest_received = 0;
  Epoch newest_epoch = 0;
};

/// One end of an established session: what one handshake agreed on, and all that follows from it.
/// Reading is in connection_read.cpp and writing in connection_write.cpp.
class Connection {
 public:
  /// Given counters, it resumes after a restart and tells the peer so.
  Connection(Direction outbound, const Agreement& agreement, const std::optional<Counters>& resumed,
             const Settings& settings, Workspace& workspace, Reporter& reporter);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  struct Opened {
    Header header;
    Bytes body;
  };
  /// Nothing unless the packet belongs to this session. It changes no state.
  std::optional<Opened> open(Bytes packet) const;
  Received handle(const Opened& packet, Instant now);

  void send_frame(Bytes frame, Instant now);
  /// True if it wrote a packet into the workspace.
  bool poll(Instant now);
  Instant next_deadline() const;

  void update(const Settings& settings);
  void prove_address(uint64_t cookie) { address_proof_ = cookie; }
  void close() { owes_close_ = !closed_; }
  /// Another session takes over: what is not ACKed by now counts as lost.
  void abandon() { sender_.settle(kNever - Duration(1)); }

  bool closed() const { return closed_; }
  bool silent() const { return silent_; }
  const Agreement& agreement() const { return agreement_; }
  Counters counters() const;
  const SentPackets& sent() const { return sent_; }
  const ProfileExchange& profiles() const { return profiles_; }
  size_t memory_bytes() const;

 private:
  /// A packet's effect on the ACK that this end owes.
  struct AckDuty {
    bool taken = true;
    std::optional<Duration> wait;
    void within(Duration limit) { wait = std::min(wait.value_or(limit), limit); }
  };
  /// The mean gap between bursts of frames.
  struct Cadence {
    void note(Instant now);
    Instant last{};
    Duration gap = std::chrono::milliseconds(16);
  };
  struct Incoming {
    PacketNumber number;
    Duration sent_at;
    Instant now;
    AckDuty duty;
    Received received;
  };

  bool is_server() const { return outbound_ == Direction::to_client; }
  const Seal& outbound_seal() const {
    return is_server() ? agreement_.to_client : agreement_.to_server;
  }

  void handle_ack(const Ack& ack, Instant now);
  void handle_message(MessageType type, Reader& in, Incoming& packet);
  void handle_fragment(const FrameHead& head, Reader& in, Incoming& packet);
  void handle_profile_chunk(Reader& in, Incoming& packet);
  void handle_restarted(Reader& in, Incoming& packet);
  Duration ack_wait(Instant now) const;

  void check_silence(Instant now);
  Instant ping_deadline() const;
  Instant control_deadline() const;
  bool needs_full_number() const;
  /// Resends, the profile and releases; false if none is due.
  bool write_upkeep(Instant now);
  void begin_packet(Header header, Instant stamped, Instant now);
  void end_packet(Cargo cargo, bool wants_ack, Instant now);
  void write_fragment(const FrameSender::Fragment& fragment, Instant now);
  void write_profile_chunk(Instant now);
  void write_notice(MessageType type, Instant now);
  void write_control(Instant now);

  Direction outbound_;
  Agreement agreement_;
  Workspace& workspace_;
  Reporter& reporter_;
  size_t mtu_;
  SentPackets sent_;
  ReceivedPackets received_;
  ProfileExchange profiles_;
  FrameEncoder encoder_;
  FrameSender sender_;
  FrameReceiver receiver_;
  Cadence inbound_cadence_;
  Cadence outbound_cadence_;
  size_t header_bytes_ = 0;

  /// When the oldest packet that still deserves an ACK was sent.
  Instant waiting_since_ = kNever;
  Instant last_asked_at_{};
  bool ever_asked_ = false;
  bool silent_ = false;
  bool closed_ = false;

  // What the peer has yet to be told.
  PacketNumber ack_query_ = 0;
  PacketNumber undecodable_ = 0;
  std::optional<uint64_t> address_proof_;
  bool owes_close_ = false;
  Instant next_release_at_{};
  Instant announce_restart_at_ = kNever;
  PacketNumber first_number_;
  PacketNumber peer_first_number_ = 0;
  PacketNumber profile_completed_by_ = 0;
};

}  // namespace snaprelay::link
