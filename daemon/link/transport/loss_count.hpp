#pragma once

#include <algorithm>
#include <bitset>
#include <utility>

#include "link/transport/events.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::link {

/// Counts this end's packets that the peer's ACKs report, and those that they report missing. One
/// that falls between two ACKs is in neither count, so lost ACKs do not look like lost packets.
class LossCount {
 public:
  /// `first` is the number of this end's first packet.
  explicit LossCount(PacketNumber first) : newest_(first - 1) {}

  /// `newest` is the packet that the ACK names.
  void note_ack(const Ack& ack, PacketNumber newest, Stats& stats) {
    if (newest <= newest_) return;
    const uint64_t fresh = newest - std::exchange(newest_, newest);
    missing_ <<= std::min<uint64_t>(fresh, kRemembered);
    ++stats.packets_judged;
    const uint64_t bits = 8 * ack.bitmap.size();
    for (uint64_t back = 1; back <= bits && (back < fresh || (missing_ >> back).any()); ++back) {
      const bool arrived = (ack.bitmap[(back - 1) / 8] >> ((back - 1) % 8) & 1) != 0;
      const bool was_missing = back < kRemembered && missing_[back];
      if (back < fresh) {
        ++stats.packets_judged;
        stats.packets_lost += arrived ? 0 : 1;
        if (back < kRemembered) missing_[back] = !arrived;
      } else if (was_missing && arrived) {
        --stats.packets_lost;
        missing_[back] = false;
      }
    }
  }

 private:
  /// A packet that this many have overtaken stays lost.
  static constexpr size_t kRemembered = 64;

  PacketNumber newest_;
  /// Bit i is for the packet i before the newest.
  std::bitset<kRemembered> missing_;
};

}  // namespace snaprelay::link
