#pragma once

#include <algorithm>

#include "link/transport/ring.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::link {

/// What a packet takes of the line beyond its own bytes: the UDP and IPv4 headers.
inline constexpr size_t kNetworkHeaderBytes = 28;

/// This end's recent packets as the network saw them: when they left, how large they were, and
/// whether they arrived.
class FlightLog {
 public:
  /// What the sending limit expected a packet to meet.
  struct Expected {
    /// An ACK does not wait for the line, so it may queue behind this much more than a frame would.
    uint16_t bytes_ahead = 0;
    bool line_idle = false;
  };
  struct Packet {
    enum class Fate : uint8_t { unreported, missing, arrived };

    Instant sent_at;
    /// All that was sent up to and with it, network headers included and probes not.
    uint64_t sent_bytes = 0;
    uint16_t bytes = 0;
    Expected expected;
    bool probe = false;
    Fate fate = Fate::unreported;
  };

  explicit FlightLog(PacketNumber first) : log_(first), newest_arrived_(first - 1) {}

  PacketNumber first_number() const { return log_.first(); }
  PacketNumber next_number() const { return log_.end(); }
  PacketNumber newest_arrived() const { return newest_arrived_; }
  bool holds(PacketNumber number) const { return number >= log_.first() && number < log_.end(); }
  const Packet& operator[](PacketNumber number) const { return log_[number]; }
  uint64_t sent_bytes() const { return sent_bytes_; }
  /// With network headers.
  uint64_t arrived_bytes() const { return arrived_bytes_; }
  size_t memory_bytes() const { return log_.capacity_bytes(); }

  void record(size_t bytes, bool probe, Expected expected, Instant now) {
    if (log_.size() == kMaxPackets) log_.pop();
    if (!probe) sent_bytes_ += bytes + kNetworkHeaderBytes;
    log_.push({now, sent_bytes_, static_cast<uint16_t>(bytes), expected, probe});
  }

  /// What sent_bytes() was at that time, as far as the log reaches back.
  uint64_t sent_bytes_at(Instant time) const {
    if (log_.empty()) return sent_bytes_;
    PacketNumber low = log_.first();
    for (PacketNumber high = log_.end(); low + 1 < high;) {
      const PacketNumber middle = low + (high - low) / 2;
      (log_[middle].sent_at <= time ? low : high) = middle;
    }
    return log_[low].sent_bytes;
  }

  /// Calls `on_arrived(number, packet)` for each packet that the ACK is the first to report.
  template <typename OnArrived>
  void handle_ack(PacketNumber newest, const Ack& ack, OnArrived on_arrived) {
    if (!holds(newest)) return;
    newest_arrived_ = std::max(newest_arrived_, newest);
    if (last_lost_ && newest - last_lost_ <= ack.reach() && ack.arrived(newest - last_lost_)) {
      reorder_allowance_ = std::min(reorder_allowance_ + kReorderStep, kMostReorderAllowance);
      last_lost_ = {};
    }
    const uint64_t span = std::min<uint64_t>(ack.reach(), newest - log_.first());
    for (uint64_t back = 0; back <= span; ++back) {
      Packet& packet = log_[newest - back];
      if (packet.fate == Packet::Fate::arrived) continue;
      packet.fate = Packet::Fate::missing;
      if (!ack.arrived(back)) continue;
      packet.fate = Packet::Fate::arrived;
      arrived_bytes_ += packet.bytes + kNetworkHeaderBytes;
      on_arrived(newest - back, packet);
    }
  }

  /// When the oldest packet may be given up: once a later one has arrived, and `timeout` is over.
  Instant loss_deadline(Duration timeout) const {
    if (log_.empty() || log_.first() > newest_arrived_) return kNever;
    const Packet& oldest = log_[log_.first()];
    return oldest.fate == Packet::Fate::arrived ? Instant{}
                                                : oldest.sent_at + timeout + reorder_allowance_;
  }

  /// Forgets the packets whose fate is settled, and calls `on_lost(number, packet)` for those that
  /// did not arrive. One that fell between two ACKs is `unreported`: nothing is known of it.
  template <typename OnLost>
  void detect_losses(Duration timeout, Instant now, OnLost on_lost) {
    for (; loss_deadline(timeout) <= now; log_.pop()) {
      const Packet& oldest = log_[log_.first()];
      if (oldest.fate == Packet::Fate::arrived) continue;
      if (oldest.fate == Packet::Fate::missing) last_lost_ = log_.first();
      on_lost(log_.first(), oldest);
    }
  }

  /// Whether a packet at least as large arrived soon after that one.
  bool size_passed_after(PacketNumber number) const {
    const PacketNumber end = std::min(log_.end(), number + kLookAheadPackets);
    for (PacketNumber later = number + 1; later < end; ++later) {
      const Packet& packet = log_[later];
      if (packet.fate == Packet::Fate::arrived && packet.bytes >= log_[number].bytes) return true;
    }
    return false;
  }

 private:
  /// These bound the memory and the work that a peer can cause by not ACKing.
  static constexpr size_t kMaxPackets = 8192;
  static constexpr size_t kLookAheadPackets = 64;
  /// Round trips are measured on the quickest packets. So whenever one that was given up arrives
  /// after all, the others get longer, as in RACK (RFC 8985).
  static constexpr Duration kReorderStep = std::chrono::milliseconds(25);
  static constexpr Duration kMostReorderAllowance = std::chrono::milliseconds(300);

  Ring<Packet, PacketNumber> log_;
  PacketNumber last_lost_;
  Duration reorder_allowance_{};
  PacketNumber newest_arrived_;
  uint64_t sent_bytes_ = 0;
  uint64_t arrived_bytes_ = 0;
};

}  // namespace snaprelay::link
