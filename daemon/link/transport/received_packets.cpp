#include "link/transport/received_packets.hpp"

#include <algorithm>

namespace snaprelay::link {
namespace {

/// Leaves some of the short bitmap to repeat the previous ACK, in case that was lost.
constexpr uint64_t kShortAckSpan = 12;
/// A burst is ACKed as it comes, so that three ACKs' worth always fits a long bitmap.
constexpr uint64_t kPacketsPerAck = 64;
/// A frame that waited longer than a quarter of a second states its age, so no packet's stamp is
/// this far behind that of the one before.
constexpr Duration kMostStampDisorder = std::chrono::milliseconds(300);
/// So many ACKs speak of each packet that two lost in a row leave no gap.
constexpr int kAckRepeats = 3;

}  // namespace

Duration ReceivedPackets::arrive(const Header& header, Instant arrived_at, Reporter& reporter) {
  Stats& stats = reporter.stats;
  ++stats.packets_received;
  if (header.number < newest()) {
    stats.packets_missing -= stats.packets_missing > 0 ? 1 : 0;
  } else if (last_arrival_) {
    stats.packets_missing += header.number - newest() - 1;
  }
  if (header.number > newest()) newest_seen_at_ = arrived_at;
  seen_.mark(header.number);

  const Duration elapsed = last_arrival_ ? arrived_at - *last_arrival_ : Duration{};
  const int64_t stamp = expand_stamp(header, elapsed);
  // Packets of one burst say little about the path.
  if (last_arrival_ && stamp != last_stamp_) {
    reporter.jitter(std::chrono::abs(elapsed - (stamp - last_stamp_) * widths_.stamp_unit));
  }
  last_arrival_ = arrived_at;
  last_stamp_ = stamp;
  return stamp * widths_.stamp_unit;
}

// Our own clock says how often the stamp has wrapped, unless the two disagree: one of them did not
// count a pause, or the packet waited through one. The peer's clock still did not run backwards.
int64_t ReceivedPackets::expand_stamp(const Header& header, Duration elapsed) const {
  const int64_t range = int64_t{1} << widths_.stamp_bits;
  const int64_t expected = last_stamp_ + elapsed / widths_.stamp_unit;
  const int64_t stamp = expand(header.stamp, widths_.stamp_bits, expected);
  const int64_t earliest = last_stamp_ - kMostStampDisorder / widths_.stamp_unit;
  const bool agrees = stamp >= earliest && std::abs(stamp - expected) <= range / 8;
  if (agrees || !last_arrival_ || header.number < newest()) return stamp;
  return expand(header.stamp, widths_.stamp_bits, earliest + range / 2);
}

uint64_t ReceivedPackets::missing_between(PacketNumber after, PacketNumber before) const {
  uint64_t missing = 0;
  for (uint64_t back = 1; after + back < before && back < kPacketWindow; ++back) {
    missing += !taken_.has(before - back);
  }
  return missing;
}

void ReceivedPackets::acknowledge(PacketNumber number, Instant arrived_at, Instant now,
                                  std::optional<Duration> wait) {
  if (number > taken_.newest()) newest_taken_at_ = arrived_at;
  taken_.mark(number);
  if (wait) owe_ack(number, now, *wait);
}

void ReceivedPackets::owe_ack(PacketNumber number, Instant now, Duration wait) {
  oldest_owed_ = oldest_owed_ ? std::min(oldest_owed_, number) : number;
  ack_at_ = std::min(ack_at_, owed_span() >= kPacketsPerAck ? now : now + wait);
}

void ReceivedPackets::repeat_from(PacketNumber number, Instant now) {
  if (!number || number > taken_.newest()) return;
  oldest_owed_ = oldest_owed_ ? std::min(oldest_owed_, number) : number;
  ack_at_ = now;
}

bool ReceivedPackets::short_ack_suffices() const { return owed_span() <= kShortAckSpan; }

void ReceivedPackets::write_long_ack(Instant now, Writer& out) {
  write(std::min<uint64_t>(kAckRepeats * owed_span() / 8 + 1, kMaxAckBitmapBytes), now, out);
}

Ack ReceivedPackets::repair_ack(Instant now, AckBits& bits) const {
  const PacketNumber newest = seen_.newest();
  const uint64_t span = newest - oldest_owed_;
  size_t bytes = span <= kShortAckSpan ? kShortAckBitmapBytes : kAckRepeats * span / 8 + 1;
  if (wide_repeats_ > 0) bytes = std::max<uint64_t>(bytes, (newest - wide_from_) / 8 + 1);
  bytes = std::min(bytes, kMaxWideAckBitmapBytes);

  uint8_t* arrived = bits.data();
  uint8_t* differences = arrived + bytes;
  std::fill_n(arrived, 2 * bytes, 0);
  bool differs = false;
  for (size_t back = 0; back <= 8 * bytes && back < newest.value; ++back) {
    const bool seen = seen_.has(newest - back);
    if (seen && back > 0) arrived[(back - 1) / 8] |= 1U << ((back - 1) % 8);
    if (seen == taken_.has(newest - back)) continue;
    differs = true;
    if (back < 8 * bytes) differences[back / 8] |= 1U << (back % 8);
  }
  return {static_cast<uint16_t>(newest.value),
          now - newest_seen_at_,
          {arrived, bytes},
          {differences, differs ? bytes : 0}};
}

void ReceivedPackets::on_repair_ack_sent() {
  wide_repeats_ = std::max(wide_repeats_ - 1, 0);
  if (seen_.newest() - oldest_owed_ > kShortAckSpan) {
    wide_from_ = oldest_owed_;
    wide_repeats_ = kAckRepeats - 1;
  }
  oldest_owed_ = {};
  ack_at_ = kNever;
}

void ReceivedPackets::write(size_t bitmap_bytes, Instant now, Writer& out) {
  const PacketNumber newest = taken_.newest();
  std::array<uint8_t, kMaxAckBitmapBytes> bitmap;
  std::fill_n(bitmap.begin(), bitmap_bytes, 0);
  for (size_t i = 0; i < 8 * bitmap_bytes && i + 1 < newest.value; ++i) {
    if (taken_.has(newest - 1 - i)) bitmap[i / 8] |= 1U << (i % 8);
  }
  write_ack(
      {static_cast<uint16_t>(newest.value), now - newest_taken_at_, {bitmap.data(), bitmap_bytes}},
      out);
  oldest_owed_ = {};
  ack_at_ = kNever;
}

}  // namespace snaprelay::link
