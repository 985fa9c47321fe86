#pragma once

#include <algorithm>
#include <cstdint>

#include "base/per_direction.hpp"
#include "base/time.hpp"

namespace snaprelay::history {

/// A count that stops at 65,535.
constexpr uint16_t saturated(int64_t count) {
  return static_cast<uint16_t>(std::clamp<int64_t>(count, 0, UINT16_MAX));
}

/// A duration in two bytes: in steps of 0.1 ms below 3.2 s, and of 0.1 s up to 54 minutes.
class Span {
 public:
  Span() = default;
  explicit Span(Duration duration)
      : code_(duration < kFine * kFineSteps ? saturated(duration / kFine)
                                            : saturated(kFineSteps + duration / kCoarse)) {}

  Duration get() const {
    return code_ < kFineSteps ? kFine * code_ : kCoarse * (code_ - kFineSteps);
  }
  double ms() const { return 1000 * to_seconds(get()); }

 private:
  static constexpr Duration kFine = std::chrono::microseconds(100);
  static constexpr Duration kCoarse = std::chrono::milliseconds(100);
  static constexpr int kFineSteps = 1 << 15;

  uint16_t code_ = 0;
};

/// Packets of the link that went one way.
struct Losses {
  /// Those whose fate became known, the lost ones included.
  uint16_t packets = 0;
  uint16_t lost = 0;
};

/// What one second of a session was like. A forward session has no RTT and no losses.
struct Second {
  /// The mean of `rtt_samples` round trips.
  Span rtt;
  /// The mean change in transit time, from `jitter_samples` samples.
  Span jitter;
  /// The longest that a datagram waited in the relay.
  Span wait;
  /// The longest gap in the game's sending that ended in this second or is still open. That of
  /// `to_client` is the server's.
  PerDirection<Span> gap{};
  PerDirection<Losses> losses{};
  /// Datagrams that the relay left out.
  uint16_t shed = 0;
  uint8_t rtt_samples = 0;
  uint8_t jitter_samples = 0;

  /// How often a server that keeps a steady tick broke it.
  uint8_t stalls = 0;
  /// The game's pause has shown the signs of a map load.
  bool map_load : 1 = false;
  bool client_silent : 1 = false;
  /// The link's peer has sent nothing all through it.
  bool link_silent : 1 = false;
  /// The peer is heard, but ACKs nothing of what was sent to it.
  bool unacked : 1 = false;
  /// What was shed was left out for a line that is too slow, and not for the relay's own load.
  bool line_full : 1 = false;
  /// Datagrams queued in the relay all along, and not only one or two.
  bool queueing : 1 = false;
  bool impaired : 1 = false;
};
static_assert(sizeof(Second) == 24, "docs/why.md states what a session's history takes");

}  // namespace snaprelay::history
