#pragma once

#include "link/stream/workspace.hpp"
#include "link/types.hpp"

namespace snaprelay::link {

class Acceptor;
class End;

enum class Status : uint8_t {
  connecting,
  connected,
  /// Nothing has been ACKed for 3 s; only probes are sent.
  silent,
  /// The peer said goodbye. A client connects again with its next frame.
  closed,
};

/// One end of a coded link. Owns no socket and reads no clock.
///
/// After any call, and at next_deadline(), call poll_packet() until it gives nothing. A returned
/// view lives in the workspace: a packet until the next poll_packet() of any end, frames until the
/// next handle_packet(). The workspace and the observer must outlive the end.
class Endpoint {
 public:
  /// The connecting end, beside the player. It keeps trying until it is destroyed.
  static Endpoint client(const Settings& settings, const Seed& seed, Workspace& workspace,
                         Observer& observer);
  /// The accepting end, beside the game server. It starts with accept().
  static Endpoint server(const Settings& settings, ConnectionId id, Workspace& workspace,
                         Observer& observer);
  /// The end that save() described; nothing if the bytes are not such a record.
  static std::optional<Endpoint> restore(Bytes saved, const Settings& settings, const Seed& seed,
                                         Workspace& workspace, Observer& observer, Instant now);
  Endpoint(Endpoint&& other) noexcept;
  Endpoint& operator=(Endpoint&& other) noexcept;
  ~Endpoint();

  /// Takes a handshake that the acceptor admitted: the first, a repeat, or one from a client that
  /// started again, which takes over once it has proved itself. On a refusal nothing has changed.
  std::optional<Refusal> accept(Acceptor& acceptor, Bytes packet, Instant now);

  /// A datagram that waited, as in a socket, brings the time at which it came. Stamps and round
  /// trips then leave the wait out.
  void send_frame(Bytes frame, Instant now, Instant sent_at = kNever);
  Received handle_packet(Bytes packet, Instant now, Instant arrived_at = kNever);
  /// Whether the packet belongs to one of this end's sessions. Nothing is counted or changed.
  bool is_authentic(Bytes packet) const;
  std::optional<Bytes> poll_packet(Instant now);
  /// The packet just polled is an MTU probe, which IP must not fragment.
  bool polled_probe() const;
  Instant next_deadline() const;

  /// Queues one goodbye, so that the peer need not wait for its idle timeout.
  void close();
  /// A new profile, `late`, `tail_resend` and a lower `mtu` apply at once; the rest applies from
  /// the next handshake.
  void update(const Settings& settings);
  /// IPv6 has a longer header, which lowers the ceiling of `mtu: auto`.
  void set_ipv6(bool ipv6);
  /// Keys and counters, for a restart. Nothing may be sent after it, and it may be restored only
  /// once: anything else would reuse a nonce.
  Buffer save() const;

  Status status() const;
  bool encrypted() const;
  /// The first four bytes of the server's public key on an encrypted link. 0 if that is not known.
  uint32_t key_id() const;
  /// Server: what the acceptor's TokenChecker granted. A hello can be replayed, so act on it only
  /// after an authentic packet. Valid until the next packet.
  Bytes grant() const;
  /// Client: the server's answer to the latest handshake, if that was no.
  std::optional<Refusal> refusal() const;
  /// Rises with each completed handshake.
  uint32_t generation() const;
  /// Client: the newest profile that came over the link. Null until then.
  std::shared_ptr<const codec::Profile> profile() const;
  const Stats& stats() const;
  /// Given the numbers of two received frames: how many of the packets between them are missing.
  uint64_t packets_missing_between(uint64_t after, uint64_t before) const;
  /// Bytes held for references, fragments and resends.
  size_t memory_bytes() const;

 private:
  explicit Endpoint(std::unique_ptr<End> end);
  std::unique_ptr<End> end_;
};

/// The link's bytes for a frame with this payload on a plain link, without an ACK.
struct WireCost {
  size_t packets = 0;
  size_t bytes = 0;
};
WireCost wire_cost(size_t payload_bytes, bool coded, size_t mtu = kEthernetMtuIpv4);
/// What an ACK adds to a packet that it rides on.
inline constexpr size_t kAckBytes = 5;

}  // namespace snaprelay::link
