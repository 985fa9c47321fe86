#pragma once

#include <bitset>

#include "link/stream/frame_encoder.hpp"
#include "link/transport/sent_packets.hpp"

namespace snaprelay::link {

inline constexpr Duration kSilenceLimit = std::chrono::seconds(3);
/// How many packets back the receiver tells one frame from another.
inline constexpr size_t kFrameWindow = 16384;

/// Follows each coded frame until it is ACKed or lost: cuts it into fragments and decides on
/// resends.
class FrameSender {
 public:
  FrameSender(FrameEncoder& encoder, const SentPackets& packets, Workspace& workspace,
              Reporter& reporter)
      : encoder_(encoder), packets_(packets), workspace_(workspace), reporter_(reporter) {}

  /// The id of the next frame: frames that wait to be sent have their packet numbers already.
  PacketNumber next_id() const { return packets_.next_number() + unsent_fragments_; }
  bool has_room() const;
  void add(const FrameEncoder::Encoded& encoded, size_t piece_bytes, Instant now);

  struct Fragment {
    FrameHead head;
    Bytes piece;
    Instant frame_sent_at;
    Cargo cargo;
  };
  /// The next fragment that has never been sent. No other packet may go before it.
  std::optional<Fragment> next_new();
  std::optional<Fragment> next_resend(Instant now);
  bool has_new() const { return unsent_fragments_ > 0; }
  Instant resend_deadline() const;

  void on_acked(const Cargo& cargo);
  void on_undecodable(PacketNumber id, Instant now);
  /// Counts the frames that are overdue as lost.
  void settle(Instant now);
  Instant settle_deadline() const;
  /// ACKs are missing rather than frames: wait for their repeat.
  void postpone_losses(Instant until) { no_losses_before_ = until; }
  void unpin_all();

  void set_tail_resend(bool enabled) { tail_resend_ = enabled; }
  uint64_t first_open_serial() const { return frames_.first(); }
  size_t memory_bytes() const { return frames_.capacity_bytes() + payload_bytes_; }

 private:
  struct Sent {
    FrameHead head;
    Instant sent_at;
    Instant resent_at;
    uint16_t piece_bytes = 0;
    uint16_t unacked = 0;
    uint8_t rounds = 0;
    std::bitset<kMaxFragments> acked;
    /// Held while the frame is unsent, the newest or pinned.
    Buffer payload;
  };
  struct Lane {
    /// The serial of the pinned frame.
    std::optional<uint64_t> pin;
    /// When the first fragmented frame after the last ACKed frame was sent.
    Instant failing_since = kNever;
  };
  struct Round {
    uint64_t serial;
    uint16_t next_fragment;
    ResendReason reason;
  };

  Fragment fragment(uint64_t serial, uint16_t index);
  Instant resend_at(uint64_t serial) const;
  void start_round(Instant now);
  void unpin(Lane& lane);
  void release_payload(uint64_t serial);
  void settle_oldest();

  FrameEncoder& encoder_;
  const SentPackets& packets_;
  Workspace& workspace_;
  Reporter& reporter_;
  Ring<Sent> frames_;
  std::array<Lane, codec::kLanes> lanes_;
  uint64_t first_unsent_ = 0;
  uint16_t next_fragment_ = 0;
  size_t unsent_fragments_ = 0;
  /// Payloads below this serial have been let go, unless they are pinned.
  uint64_t first_held_ = 0;
  size_t payload_bytes_ = 0;
  std::optional<Round> round_;
  Instant no_losses_before_{};
  bool tail_resend_ = true;
};

}  // namespace snaprelay::link
