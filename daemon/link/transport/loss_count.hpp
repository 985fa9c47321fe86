#pragma once

#include <algorithm>
#include <bitset>
#include <utility>

#include "link/transport/events.hpp"
#include "link/transport/flight_log.hpp"

namespace snaprelay::link {

/// Counts this end's packets that the peer's ACKs report, and those that they report missing. One
/// that falls between two ACKs is in neither count, so lost ACKs do not look like lost packets. One
/// that was only overtaken is taken back when it arrives, however long after its timeout.
class LossCount {
 public:
  /// `first` is the number of this end's first packet.
  explicit LossCount(PacketNumber first) : newest_(first - 1) {}

  /// `newest` is the packet that the ACK names. The log tells which packets were MTU probes.
  void note_ack(const Ack& ack, PacketNumber newest, const FlightLog& log, Stats& stats) {
    if (newest < newest_) return;
    const uint64_t fresh = newest - std::exchange(newest_, newest);
    missing_ <<= std::min<uint64_t>(fresh, kRemembered);
    for (uint64_t back = 0; back <= ack.reach(); ++back) {
      const bool arrived = ack.arrived(back);
      if (back < fresh) {
        if (!log.holds(newest - back) || log[newest - back].probe) continue;
        ++stats.packets_judged;
        stats.packets_lost += arrived ? 0 : 1;
        if (back < kRemembered) missing_[back] = !arrived;
      } else if (back >= kRemembered || missing_.none()) {
        return;
      } else if (missing_[back] && arrived) {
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
