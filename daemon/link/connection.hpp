#pragma once

#include "link/packet_reader.hpp"

namespace snaprelay::link {

/// Where a session's counters stand, so that it can go on after a restart.
struct Counters {
  PacketNumber next_sent{1};
  PacketNumber newest_received;
  Epoch newest_epoch = 0;
};

/// One end of an established session. It owns the parts that follow from one handshake, and decides
/// whose packet goes next.
class Connection {
 public:
  /// Given counters, it resumes after a restart and tells the peer so.
  Connection(Direction outbound, const Agreement& agreement, const std::optional<Counters>& resumed,
             const Settings& settings, Workspace& workspace, Reporter& reporter);

  /// Nothing unless the packet belongs to this session. It changes no state.
  std::optional<OpenedPacket> open(Bytes packet) const {
    return transport_.open(packet, workspace_.plaintext);
  }
  Received handle(const OpenedPacket& packet, Instant arrived_at, Instant now);

  void send_frame(Bytes frame, Instant sent_at, Instant now);
  /// True if it wrote a packet into the workspace.
  bool poll(Instant now);
  /// That packet is an MTU probe.
  bool wrote_probe() const { return wrote_probe_; }
  Instant next_deadline() const;

  void update(const Settings& settings);
  void set_ipv6(bool ipv6);
  void prove_address(uint64_t cookie) { control_.prove_address(cookie); }
  void close() { control_.close(); }
  /// Another session takes over: what is not ACKed by now counts as lost.
  void abandon() { stream_.sender.detect_losses(kNever - Duration(1)); }

  bool closed() const { return control_.closed(); }
  bool silent() const { return transport_.liveness.silent(); }
  const Agreement& agreement() const { return transport_.agreement(); }
  Counters counters() const;
  const SentPackets& sent() const { return transport_.sent; }
  const ReceivedPackets& received() const { return transport_.received; }
  const ProfileStore& profiles() const { return stream_.profiles; }
  size_t memory_bytes() const;

 private:
  Workspace& workspace_;
  Reporter& reporter_;
  Transport transport_;
  Stream stream_;
  ControlMessages control_;
  PacketReader reader_;
  size_t mtu_setting_ = kBaseMtu;
  bool ipv6_ = false;
  bool wrote_probe_ = false;
};

}  // namespace snaprelay::link
