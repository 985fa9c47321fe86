#include "demo/meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace snaprelay::demo {
namespace {

constexpr double kFrozenBelow = 0.25;
constexpr double kJumpAbove = 1.5;
/// A snapshot gives its time in whole milliseconds.
constexpr double kBounceMarginSeconds = 0.002;

double distance_px(const Ball& a, const Ball& b) { return std::hypot(a.x - b.x, a.y - b.y); }

}  // namespace

Verdict Meter::add(Duration now, const World& drawn, double paddle_lag_px) {
  const Drawn frame{to_seconds(now), drawn.time_ms / 1000.0, drawn.ball};
  const Ball& ball = frame.ball;
  ++frames_;
  paddle_lag_sum_px_ += paddle_lag_px;
  delay_sum_seconds_ += frame.at_seconds - frame.shows_seconds;
  const Ball truth = ball_at(frame.at_seconds - delay_sum_seconds_ / frames_);
  worst_error_px_ = std::max(worst_error_px_, distance_px(ball, truth));
  const bool inside =
      ball.x >= 0 && ball.x <= kFieldWidthPx && ball.y >= 0 && ball.y <= kFieldHeightPx;
  outside_ += !inside;

  const std::optional<Drawn> before = std::exchange(last_, frame);
  if (!before) return Verdict::smooth;
  const auto [early, late] = std::minmax(before->shows_seconds, frame.shows_seconds);
  if (ball_bounces_between(early - kBounceMarginSeconds, late + kBounceMarginSeconds))
    return Verdict::smooth;
  ++steps_;
  const double step = distance_px(before->ball, ball) /
                      (kBallSpeedPxPerSecond * (frame.at_seconds - before->at_seconds));
  frozen_ += step < kFrozenBelow;
  jumps_ += step > kJumpAbove;
  return step < kFrozenBelow ? Verdict::frozen
         : step > kJumpAbove ? Verdict::jump
                             : Verdict::smooth;
}

Score Meter::score() const {
  const auto frames = static_cast<double>(std::max<uint64_t>(frames_, 1));
  const auto steps = static_cast<double>(std::max<uint64_t>(steps_, 1));
  return {.frames = frames_,
          .delay_ms = 1000 * delay_sum_seconds_ / frames,
          .frozen_percent = 100.0 * frozen_ / steps,
          .jump_percent = 100.0 * jumps_ / steps,
          .out_of_field_percent = 100.0 * outside_ / frames,
          .worst_error_px = worst_error_px_,
          .paddle_lag_px = paddle_lag_sum_px_ / frames};
}

}  // namespace snaprelay::demo
