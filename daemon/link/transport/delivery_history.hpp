#pragma once

#include <vector>

#include "link/transport/delivery.hpp"

namespace snaprelay::link {

/// The last half second or so of deliveries, and what they say about the line.
///
/// Loss alone never shows congestion, and nor does delay alone: the first may be random, and the
/// second a longer route. It takes a standing queue, and a sign that our own bytes keep it there.
class DeliveryHistory {
 public:
  /// So many gaps between deliveries make a measurement.
  static constexpr size_t kSpanGaps = 4;

  struct Span {
    /// Bytes per second.
    double delivered_rate = 0;
    double sent_rate = 0;
    double loss = 0;
    /// The least delay, and the least that was spent behind other packets.
    Duration delay{};
    Duration wait{};
  };

  /// False if it came too soon after the one before to be kept.
  bool add(const Delivery& delivery);
  /// ACKs were lost, so the totals no longer tell what arrived.
  void clear() { count_ = 0; }

  /// Whether there is a measurement of packets from that one on.
  bool covers(PacketNumber first) const {
    return count_ > kSpanGaps && back(kSpanGaps).number >= first;
  }
  /// Over `gaps` gaps that end `skip` deliveries before the newest.
  Span span(size_t gaps = kSpanGaps, size_t skip = 0) const;
  /// Whether we send more than the line carries.
  bool shows_overload() const;
  /// An early sign of that, and a less certain one.
  bool queue_grows() const;

  /// The part of the largest jump in delay that our bytes cannot have caused on a line of that
  /// rate.
  Duration unexplained_jump(double rate) const;
  void forget_jump() { jump_ = {}; }

  /// The mean fall in delay from one delivery to the next; a growing queue adds nothing to it.
  Duration jitter() const { return jitter_; }
  /// The share of bytes that is lost while nothing queues.
  double random_loss() const;

 private:
  static constexpr size_t kLongSpans = 4;
  static constexpr size_t kKept = kLongSpans * kSpanGaps + 1;

  const Delivery& back(size_t steps) const { return kept_[(next_ + kKept - 1 - steps) % kKept]; }
  enum class Spacing : uint8_t { by_line, as_sent, unclear };
  Spacing spacing(const Span& recent) const;
  bool delay_keeps_rising() const;

  /// The largest rise from one delivery to the next since the delay was last low.
  struct Jump {
    Duration rise{};
    Duration send_gap{};
    uint64_t sent_bytes = 0;
  };

  /// Empty until the first delivery.
  std::vector<Delivery> kept_;
  size_t next_ = 0;
  size_t count_ = 0;
  Duration jitter_{};
  Jump jump_;
  /// Fading sums over the deliveries that met no queue.
  double calm_sent_bytes_ = 0;
  double calm_arrived_bytes_ = 0;
};

}  // namespace snaprelay::link
