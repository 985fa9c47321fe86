#pragma once

#include "demo/pong.hpp"

namespace snaprelay::demo {

enum class Verdict : uint8_t { smooth, frozen, jump };

struct Score {
  uint64_t frames = 0;
  /// From the server's tick to the screen; the mean.
  double delay_ms = 0;
  /// Of the frames away from bounces: the ball's step was under 0.25, or over 1.5, of the true one.
  double frozen_percent = 0;
  double jump_percent = 0;
  double out_of_field_percent = 0;
  /// The farthest that the ball was from where the true one had been, the mean delay earlier.
  double worst_error_px = 0;
  /// How far the player's paddle was from where the inputs so far put it; the mean.
  double paddle_lag_px = 0;
};

/// Judges what a player sees against the true game. It knows nothing of playout.
class Meter {
 public:
  /// `now` counts from the server's tick 0.
  Verdict add(Duration now, const World& drawn, double paddle_lag_px);
  Score score() const;

 private:
  struct Drawn {
    double at_seconds;
    double shows_seconds;
    Ball ball;
  };

  std::optional<Drawn> last_;
  uint64_t frames_ = 0;
  uint64_t steps_ = 0;
  uint64_t frozen_ = 0;
  uint64_t jumps_ = 0;
  uint64_t outside_ = 0;
  double delay_sum_seconds_ = 0;
  double paddle_lag_sum_px_ = 0;
  double worst_error_px_ = 0;
};

}  // namespace snaprelay::demo
