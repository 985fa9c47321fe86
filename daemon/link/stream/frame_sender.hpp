#pragma once

#include <array>
#include <bitset>
#include <optional>

#include "link/stream/frame_encoder.hpp"
#include "link/stream/packet_room.hpp"

namespace snaprelay::link {

/// Follows each coded frame until it is ACKed or lost: cuts it into fragments and decides on
/// resends.
class FrameSender {
 public:
  FrameSender(FrameEncoder& encoder, const Transport& transport, Workspace& workspace,
              Reporter& reporter)
      : encoder_(encoder),
        packets_(transport.sent),
        room_(transport),
        workspace_(workspace),
        reporter_(reporter) {}

  /// The id of the next frame. It expects to go right after the fragments that wait, which keeps
  /// its header compact; other packets may still go first.
  FrameId next_id() const { return highest_frame_id(packets_.next_number() + unsent_fragments_); }
  bool has_room() const;
  /// `sent_at` is when the game sent the frame. True if it had to be cut into fragments.
  bool add(const FrameEncoder::Encoded& encoded, Instant sent_at, Instant now);

  struct Fragment {
    FrameHead head;
    Bytes piece;
    Instant frame_sent_at;
    SentContents contents;
    /// It is a resend, or has waited too long for the packet's stamp to be its time.
    bool aged = false;
  };
  /// The next fragment that has never been sent. It must go in the very next packet.
  std::optional<Fragment> next_new(Instant now);
  std::optional<Fragment> next_resend(Instant now);
  bool has_new() const { return unsent_fragments_ > 0; }
  Instant resend_deadline() const;

  void on_acked(const SentContents& contents);
  void on_undecodable(FrameId id, Instant now);
  /// Counts the frames that are overdue as lost.
  void detect_losses(Instant now);
  Instant loss_deadline() const;
  /// ACKs are missing rather than frames: wait for their repeat.
  void postpone_losses(Instant until) { no_losses_before_ = until; }
  void unpin_all();

  void set_tail_resend(bool enabled) { tail_resend_ = enabled; }
  /// How much longer a frame may take because the peer can rebuild it.
  void set_repair_allowance(Duration allowance) { repair_allowance_ = allowance; }
  uint64_t first_open() const { return frames_.first().value; }
  size_t memory_bytes() const { return frames_.capacity_bytes() + payload_bytes_; }

 private:
  /// Counts this direction's frames without gaps.
  using Place = Serial<struct SentFrameTag>;

  struct Sent {
    FrameHead head;
    Instant sent_at;
    Instant resent_at;
    /// The packet in which its last fragment first went.
    PacketNumber last_packet;
    uint16_t piece_bytes = 0;
    uint16_t unacked = 0;
    uint8_t rounds = 0;
    bool repaired = false;
    std::bitset<kMaxFragments> acked;
    /// Held while the frame is unsent, pinned or its lane's tail.
    Buffer payload;
  };
  struct Lane {
    /// The place of the pinned frame.
    std::optional<Place> pin;
    /// Its newest frame, until that is ACKed or lost.
    std::optional<Place> tail;
    /// When the first fragmented frame after the last ACKed frame was sent.
    Instant failing_since = kNever;
  };
  struct Round {
    Place place;
    uint16_t next_fragment;
    ResendReason reason;
  };

  Fragment fragment(Place place, uint16_t index);
  static bool has_aged(const Sent& frame, Instant now) {
    return now - frame.sent_at > kOldestStamp;
  }
  void cut_to_fit(Sent& frame, PacketNumber number, bool aged);
  void set_tail(Lane& lane, std::optional<Place> place);
  bool fits_again(Place place);
  Instant resend_at(Place place) const;
  void start_round(Instant now);
  void unpin(Lane& lane);
  void release_payload(Place place);
  void resolve_oldest();

  FrameEncoder& encoder_;
  const SentPackets& packets_;
  PacketRoom room_;
  Workspace& workspace_;
  Reporter& reporter_;
  Ring<Sent, Place> frames_;
  std::array<Lane, codec::kLanes> lanes_;
  Place first_unsent_;
  uint16_t next_fragment_ = 0;
  size_t unsent_fragments_ = 0;
  /// Payloads below this place have been let go, unless they are pinned or tails.
  Place first_held_;
  size_t payload_bytes_ = 0;
  std::optional<Round> round_;
  Instant no_losses_before_{};
  Duration repair_allowance_{};
  bool tail_resend_ = true;
};

}  // namespace snaprelay::link
