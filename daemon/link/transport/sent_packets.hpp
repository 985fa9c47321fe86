#pragma once

#include <algorithm>
#include <utility>

#include "link/transport/reporter.hpp"
#include "link/transport/ring.hpp"
#include "link/transport/rtt_estimator.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::link {

/// What a packet carried that must hear of its ACK.
struct SentContents {
  enum class Kind : uint8_t {
    nothing,
    fragment,
    profile_chunk,
    release,
    restarted,
    late_policy,
    probe
  };
  Kind kind = Kind::nothing;
  /// The fragment or chunk.
  uint16_t index = 0;
  /// The frame's place in the sender's log, or the profile's epoch.
  uint64_t owner = 0;
  /// Set with its ACK: the packet was lost, and the peer rebuilt what it carried.
  bool rebuilt = false;
};

/// Numbers this end's packets, matches ACKs to them and estimates the round trip.
class SentPackets {
 public:
  explicit SentPackets(PacketNumber first) : log_(first), covered_(first - 1) {}

  PacketNumber next_number() const { return log_.end(); }
  /// None until the first ACK.
  PacketNumber newest_acked() const { return newest_acked_; }
  /// How long an ACK may take before something counts as overdue.
  Duration timeout() const { return rtt_.timeout(); }
  const RttEstimator& rtt() const { return rtt_; }
  size_t memory_bytes() const { return log_.capacity_bytes(); }

  void record(Instant now, uint32_t echo, SentContents contents);
  /// The recent packet that a stateless reply echoes, if any.
  PacketNumber find_echo(uint32_t echo) const;

  /// The ACK's newest packet; none if the log does not hold it.
  PacketNumber newest_in(const Ack& ack) const;

  struct AckOutcome {
    bool advanced = false;
    /// Fragments from this packet on fell between two ACKs, so their fate is unknown.
    PacketNumber gap_from;
  };

  /// Calls `on_acked(number, contents)` once for each packet that is newly ACKed, newest first.
  template <typename OnAcked>
  AckOutcome handle_ack(const Ack& ack, Instant arrived_at, Reporter& reporter, OnAcked on_acked) {
    const PacketNumber newest = newest_in(ack);
    if (!newest) return {};
    const AckOutcome outcome = note_ack(ack, newest, arrived_at, reporter);
    const uint64_t span = std::min<uint64_t>(8 * ack.bitmap.size(), newest - log_.first());
    for (uint64_t back = 0; back <= span; ++back) {
      if (!ack.taken(back)) continue;
      SentContents& contents = log_[newest - back].contents;
      contents.rebuilt = !ack.arrived(back);
      if (contents.kind != SentContents::Kind::nothing)
        on_acked(newest - back, std::exchange(contents, {}));
    }
    return outcome;
  }

  /// Forgets settled packets. Those of frames before the given place are settled.
  void trim(uint64_t first_open_frame);

 private:
  struct Record {
    Instant sent_at;
    SentContents contents;
    uint32_t echo = 0;
  };

  AckOutcome note_ack(const Ack& ack, PacketNumber newest, Instant arrived_at, Reporter& reporter);

  Ring<Record, PacketNumber> log_;
  PacketNumber newest_acked_;
  /// Some ACK has spoken of every packet up to here.
  PacketNumber covered_;
  RttEstimator rtt_;
};

}  // namespace snaprelay::link
