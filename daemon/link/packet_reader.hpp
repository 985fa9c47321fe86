#pragma once

#include "link/control_messages.hpp"
#include "link/types.hpp"

namespace snaprelay::link {

/// Takes the peer's packets apart, and passes each ACK, frame and message to the part that it is
/// for.
class PacketReader {
 public:
  PacketReader(Transport& transport, Stream& stream, ControlMessages& control, Reporter& reporter)
      : transport_(transport), stream_(stream), control_(control), reporter_(reporter) {}

  /// The packet's frames are left in the workspace.
  Received read(const OpenedPacket& opened, Instant arrived_at, Instant now);

 private:
  /// The packet in hand.
  struct Incoming {
    void ack_within(Duration limit) { ack_wait = std::min(ack_wait.value_or(limit), limit); }

    PacketNumber number;
    /// On the peer's clock.
    Duration sent_at;
    Instant arrived_at;
    Instant now;
    /// All that it carries was taken, so it may be ACKed.
    bool taken = true;
    /// None if it asks for no ACK.
    std::optional<Duration> ack_wait;
    Received received;
    /// It was lost, and rows gave its piece of a frame.
    bool rebuilt = false;
    /// Of the frames that waited and have been finished with it.
    size_t resumed_bytes = 0;
  };

  void read_body(const Header& header, Reader& in, Incoming& packet);
  /// Reads the rows and the frame, and leaves the messages.
  void read_repair_body(const Header& header, Reader& in, Incoming& packet);
  void read_rebuilt(const RowSolver::Missing& missing, Incoming& carrier);
  void resume_waiting(Incoming& packet);
  /// Notes what the peer is to be told about the packet.
  void conclude(const Incoming& packet, bool repair_form);
  void read_message(MessageType type, Reader& in, Incoming& packet);
  void read_fragment(const FrameHead& head, Reader& in, Incoming& packet);
  void read_profile_chunk(Reader& in, Incoming& packet);
  void read_restarted(Reader& in, Incoming& packet);
  void read_late_policy(Reader& in, Incoming& packet);
  void read_probes_lost(Reader& in);
  void handle_ack(const Ack& ack, const Incoming& packet);
  /// Asks for an ACK at the usual pace.
  void ack_soon(Incoming& packet) { packet.ack_within(transport_.ack_timer.wait(packet.now)); }

  Transport& transport_;
  Stream& stream_;
  ControlMessages& control_;
  Reporter& reporter_;
  /// The peer's first packet since its latest restart.
  PacketNumber peer_first_number_;
  /// The newest packet that brought a late policy; one that it overtook must not undo it.
  PacketNumber late_policy_number_;
  uint64_t peer_probes_lost_ = 0;
};

}  // namespace snaprelay::link
