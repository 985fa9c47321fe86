#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"

namespace snaprelay::playout {

enum class Strategy : uint8_t { latest, interpolate, extrapolate, hybrid };

struct Settings {
  Strategy strategy = Strategy::interpolate;
  /// How far to draw behind a snapshot with the fastest recent transit. Without it, `extrapolate`
  /// draws at that snapshot and the others follow the jitter.
  std::optional<Duration> fixed_delay;
  /// What the adaptive delay adds to the slowest recent transit, in snapshot intervals. With 1 the
  /// next snapshot is there in time; each further 1 covers a lost snapshot.
  double buffer_ticks = 1;
  /// When starved, stay on the last state. `extrapolate` ignores it.
  bool hold = false;
  /// How far to project past the newest snapshot. Without it, 200 ms or two snapshot intervals.
  std::optional<Duration> max_extrapolation;
  /// How long a wrong guess takes to fade. Without it, a moving entity's fades as fast as its
  /// motion hides that, and any other in 100 ms.
  std::optional<Duration> correction_time;
  /// The schema's name for the snapshot. Empty: the first kind to the client that has smoothing.
  std::string kind;
};

inline Settings low_latency_settings() { return {.buffer_ticks = 0}; }

}  // namespace snaprelay::playout
