#pragma once

#include <algorithm>

#include "session/history/cadence.hpp"
#include "session/history/second.hpp"

namespace snaprelay::history {

/// Watches both sides of a game, and tells a stall or a silence from a pause that belongs to the
/// game. In a stall the other side plays on; in a map load it stops too.
class Pauses {
 public:
  /// From this length on, one pause alone is felt.
  static constexpr Duration kLongPause = std::chrono::seconds(1);

  /// Returns the gap since the sender's previous tick, or 0 within a tick.
  Duration note_frame(Direction direction, size_t size_bytes, Instant at) {
    const Duration gap = cadence_[direction].note(at);
    if (gap >= cadence_[direction].pause()) end_pause(direction, gap, at);
    if (direction == Direction::to_server) {
      if (gap > Duration{}) ++client_ticks_in_gap_;
    } else {
      client_ticks_in_gap_ = 0;
      largest_bytes_ = std::max(largest_bytes_, size_bytes);
    }
    return gap;
  }
  /// Fills in the gaps, the stalls, `map_load` and `client_silent`.
  void close_second(Second& second, Instant now);

  const Cadence& server() const { return cadence_[Direction::to_client]; }
  const Cadence& client() const { return cadence_[Direction::to_server]; }

 private:
  void end_pause(Direction direction, Duration gap, Instant at);
  bool is_stall(Duration gap, Instant end) const;

  PerDirection<Cadence> cadence_{};
  uint32_t client_ticks_in_gap_ = 0;
  uint32_t stalls_ = 0;
  /// Of the server's frames: in this second, and in the seconds before.
  size_t largest_bytes_ = 0;
  size_t usual_largest_bytes_ = 0;
  /// When the server's latest long pause ended.
  Instant server_resumed_at_{};
  /// The client's present pause began in or just after one of the server's.
  bool client_loads_ = false;
};

}  // namespace snaprelay::history
