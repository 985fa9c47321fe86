#pragma once

#include <algorithm>
#include <array>

#include "link/transport/reporter.hpp"
#include "link/transport/window.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::link {

/// Which of the peer's packets have come, when it sent them, and the ACK that it is owed.
class ReceivedPackets {
 public:
  explicit ReceivedPackets(Direction direction) : widths_(widths(direction)) {}

  PacketNumber newest() const { return seen_.newest(); }
  bool too_old(PacketNumber number) const { return seen_.forgot(number); }
  bool seen(PacketNumber number) const { return seen_.has(number); }
  /// How many packets between the two have not been taken, as far as that is remembered.
  uint64_t missing_between(PacketNumber after, PacketNumber before) const;
  /// After a restart: nothing up to here is taken again.
  void resume_after(PacketNumber number) { seen_.mark_all_up_to(number); }

  /// Notes an authentic new packet, and gives its stamp as a time on the peer's clock.
  Duration arrive(const Header& header, Instant arrived_at, Reporter& reporter);

  /// The packet's contents were taken. It is ACKed within `wait` or, given none, with others.
  void acknowledge(PacketNumber number, Instant arrived_at, Instant now,
                   std::optional<Duration> wait);
  /// An ACK is to speak of the packet within `wait`, whether or not it was taken.
  void owe_ack(PacketNumber number, Instant now, Duration wait);
  /// The peer missed some ACKs and wants to hear again about the packets from this one on.
  void repeat_from(PacketNumber number, Instant now);

  bool owes_ack() const { return ack_at_ != kNever; }
  Instant ack_deadline() const { return ack_at_; }
  /// Whether the two-byte bitmap says all that is owed.
  bool short_ack_suffices() const;
  void write_short_ack(Instant now, Writer& out) { write(kShortAckBitmapBytes, now, out); }
  void write_long_ack(Instant now, Writer& out);

  /// The ACK that is owed, in the repair form, where it tells arrived from taken. The views hold
  /// for as long as `bits` does.
  using AckBits = std::array<uint8_t, 2 * kMaxWideAckBitmapBytes>;
  Ack repair_ack(Instant now, AckBits& bits) const;
  void on_repair_ack_sent();

 private:
  /// How far behind the newest a packet may still be taken.
  static constexpr size_t kPacketWindow = 4096;

  int64_t expand_stamp(const Header& header, Duration elapsed) const;
  void write(size_t bitmap_bytes, Instant now, Writer& out);
  uint64_t owed_span() const { return std::max(taken_.newest(), oldest_owed_) - oldest_owed_; }

  Widths widths_;
  Window<PacketNumber, kPacketWindow> seen_;
  Window<PacketNumber, kPacketWindow> taken_;
  Instant newest_taken_at_{};
  /// None if all have been reported.
  PacketNumber oldest_owed_;
  Instant ack_at_ = kNever;
  Instant newest_seen_at_{};
  /// News too old for a short ACK is repeated this many more times, from that packet on.
  int wide_repeats_ = 0;
  PacketNumber wide_from_;
  std::optional<Instant> last_arrival_;
  int64_t last_stamp_ = 0;
};

}  // namespace snaprelay::link
