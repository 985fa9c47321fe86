#pragma once

#include <string>

#include "base/time.hpp"

// A shooter whose players turn, stop and respawn without warning, played out on a virtual clock and
// judged against the server's truth. docs/playout.md defines the figures.
namespace snaprelay::playout::shooter {

enum class Sending : uint8_t { even, varies, two_at_once };
enum class Form : uint8_t { floats, floats_without_rates, protobuf };

struct Match {
  double loss = 0.05;
  /// The mean length of a run of losses.
  double burst = 1;
  Sending sending = Sending::even;
  Form form = Form::floats;
  bool names_clock = true;
  Duration length = std::chrono::minutes(2);
  uint64_t seed = 1;
};

struct Score {
  double delay_ms = 0;
  double frozen_percent = 0;
  double jump_percent = 0;
  double error_p99_cm = 0;
  /// Steps drawn against the way that a player had kept, within 45 degrees, for half a second.
  uint64_t backward_steps = 0;
};

struct Scores {
  Score ours;
  /// Interpolation by tick number at the same delay, which projects over gaps for 100 ms.
  Score plain;
};

Scores play(const Match& match);

}  // namespace snaprelay::playout::shooter
