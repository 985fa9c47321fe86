#pragma once

#include <algorithm>
#include <optional>

#include "base/random.hpp"
#include "base/time.hpp"

namespace snaprelay::sim {

/// One direction of a network path: a queue in front of a line of limited rate, and then a stretch
/// that delays and loses. Any field may change while it runs.
struct Line {
  static constexpr size_t kHeaderBytes = 28;

  /// How long the datagram takes, or nothing if it is lost. The same `luck` gives the same loss and
  /// jitter, so that two runs can meet the same weather.
  std::optional<Duration> carry(size_t payload_bytes, Instant now, uint64_t luck) {
    const size_t bytes = payload_bytes + kHeaderBytes;
    offered_bytes += bytes;
    Duration queued{};
    if (bits_per_second > 0) {
      const Instant done_at = std::max(free_at, now - credit) +
                              from_seconds(8 * static_cast<double>(bytes) / bits_per_second);
      queued = std::max(done_at - now, Duration{});
      if (queued > queue) return std::nullopt;
      free_at = done_at;
    }
    Random random(luck);
    if (down || payload_bytes > mtu || random.chance(loss)) return std::nullopt;
    const Instant arrival = now + queued + transit + Duration(random.below(jitter.count() + 1));
    last_arrival = reorders ? arrival : std::max(last_arrival, arrival);
    return last_arrival - now;
  }

  Duration transit = std::chrono::milliseconds(20);
  /// With UDP and IP headers; 0 for no limit.
  double bits_per_second = 0;
  /// What the queue holds, the packet on the line included.
  Duration queue = std::chrono::milliseconds(100);
  /// A token bucket: so much idle time is saved up, and lets a burst through without delay.
  Duration credit{};
  /// Larger UDP payloads vanish without a word.
  size_t mtu = 1472;
  double loss = 0;
  Duration jitter{};
  /// Jitter lets packets overtake each other. A radio's does not.
  bool reorders = true;
  /// An outage beyond the queue.
  bool down = false;

  uint64_t offered_bytes = 0;
  Instant free_at{};
  Instant last_arrival{};
};

}  // namespace snaprelay::sim
