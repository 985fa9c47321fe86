#pragma once

#include <algorithm>

#include "link/transport/reporter.hpp"
#include "link/transport/ring.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::link {

/// What a packet carried that must hear of its ACK.
struct Cargo {
  enum class Kind : uint8_t { nothing, fragment, profile_chunk, release, restarted };
  Kind kind = Kind::nothing;
  /// The fragment or chunk.
  uint16_t index = 0;
  /// The frame's serial or the profile's epoch.
  uint64_t owner = 0;
};

/// Numbers this end's packets, matches ACKs to them and estimates the round trip.
class SentPackets {
 public:
  explicit SentPackets(PacketNumber first) : log_(first), covered_(first - 1) {}

  PacketNumber next_number() const { return log_.end(); }
  /// 0 until the first ACK.
  PacketNumber newest_acked() const { return newest_acked_; }
  /// How long an ACK may take before something counts as overdue.
  Duration timeout() const;
  size_t memory_bytes() const { return log_.capacity_bytes(); }

  void record(Instant now, uint32_t echo, Cargo cargo);
  /// The recent packet that a stateless reply echoes; 0 if there is none.
  PacketNumber find_echo(uint32_t echo) const;

  struct AckOutcome {
    bool advanced = false;
    /// Fragments from this packet on fell between two ACKs, so their fate is unknown; else 0.
    PacketNumber gap_from = 0;
  };

  /// Calls `on_acked(number, cargo)` once for each packet that is newly ACKed, newest first.
  template <typename OnAcked>
  AckOutcome handle_ack(const Ack& ack, Instant now, Reporter& reporter, OnAcked on_acked) {
    const PacketNumber newest = newest_in(ack);
    if (newest == 0) return {};
    const AckOutcome outcome = note_ack(ack, newest, now, reporter);
    const uint64_t span = std::min<uint64_t>(8 * ack.bitmap.size(), newest - log_.first());
    for (uint64_t back = 0; back <= span; ++back) {
      if (back > 0 && (ack.bitmap[(back - 1) / 8] >> ((back - 1) % 8) & 1) == 0) continue;
      Cargo& cargo = log_[newest - back].cargo;
      if (cargo.kind != Cargo::Kind::nothing) on_acked(newest - back, std::exchange(cargo, {}));
    }
    return outcome;
  }

  /// Forgets settled packets. Frames with a serial below the given one are settled.
  void trim(uint64_t first_open_frame);

 private:
  struct Record {
    Instant sent_at;
    Cargo cargo;
    uint32_t echo = 0;
  };

  /// 0 if the log does not hold that packet.
  PacketNumber newest_in(const Ack& ack) const;
  AckOutcome note_ack(const Ack& ack, PacketNumber newest, Instant now, Reporter& reporter);

  Ring<Record> log_;
  PacketNumber newest_acked_ = 0;
  /// Some ACK has spoken of every packet up to here.
  PacketNumber covered_;
  std::optional<Duration> rtt_;
  Duration rtt_deviation_{};
};

}  // namespace snaprelay::link
