#pragma once

#include "link/types.hpp"
#include "session/history/pauses.hpp"

namespace snaprelay::history {

/// Sums up a session's seconds. The note_ calls are on the packet path, and only count.
class Recorder {
 public:
  /// `inbound` is the way that datagrams from the network travel; `coded` says that they are a
  /// link's packets.
  Recorder(Direction inbound, bool coded) : inbound_(inbound), coded_(coded) {}

  /// A datagram of the game. Returns the gap since its sender's previous tick, or 0 within a tick.
  Duration note_frame(Direction direction, size_t size_bytes, Instant arrived_at) {
    const Duration before = pauses_.client().last_gap();
    const Duration gap = pauses_.note_frame(direction, size_bytes, arrived_at);
    if (!coded_ && direction == inbound_ && gap > Duration{} && before > Duration{}) {
      gap_changes_ += std::chrono::abs(gap - before);
    }
    return gap;
  }
  /// How long any datagram waited before the session saw it.
  void note_wait(Duration wait) {
    ++datagrams_;
    total_wait_ += wait;
    longest_wait_ = std::max(longest_wait_, wait);
  }
  void note_shed() { ++shed_; }

  /// Ends the second. `stats` are the session's totals. `late` is how long after the second's end
  /// the relay got round to it.
  Second close_second(const link::Stats& stats, Instant now, Duration late = {});
  /// Leaves all that came before out of the next second.
  void start(const link::Stats& stats);

  const Pauses& pauses() const { return pauses_; }

 private:
  /// The link's totals that a second is the growth of.
  struct Totals {
    uint64_t rtt_samples = 0;
    Duration rtt_sum{};
    Duration rtt_change_sum{};
    uint64_t jitter_samples = 0;
    Duration jitter_sum{};
    uint64_t packets_received = 0;
    uint64_t packets_missing = 0;
    uint64_t packets_judged = 0;
    uint64_t packets_lost = 0;
    uint64_t congestion_drops = 0;
    /// As of the last second in which something was ACKed.
    uint64_t frames_sent = 0;
  };

  void close_link(Second& second, const link::Stats& stats);
  void close_plain(Second& second) const;

  Pauses pauses_;
  Duration total_wait_{};
  Duration longest_wait_{};
  Duration gap_changes_{};
  uint32_t datagrams_ = 0;
  uint32_t shed_ = 0;
  Direction inbound_;
  bool coded_;
  Totals before_;
};

}  // namespace snaprelay::history
