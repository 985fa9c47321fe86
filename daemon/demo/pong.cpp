#include "demo/pong.hpp"

#include <algorithm>
#include <cmath>

#include "config/schema/file.hpp"
#include "demo/embedded.hpp"

namespace snaprelay::demo {
namespace {

constexpr float kPaddleReachPx = 50;
constexpr float kPaddleStepPx = 7;

/// The ball's way along one side of the field.
struct Axis {
  double length_px;
  double start_px;
  double speed_px_per_second;

  double travelled_px(double seconds) const { return start_px + speed_px_per_second * seconds; }
  double bounces(double seconds) const { return std::floor(travelled_px(seconds) / length_px); }
  /// Negative on the way back.
  double phase_px(double seconds) const {
    return std::remainder(travelled_px(seconds), 2 * length_px);
  }
};

constexpr Axis kAcross{kFieldWidthPx, 400, kBallSpeedPxPerSecond * 15 / 17};
constexpr Axis kDown{kFieldHeightPx, 300, kBallSpeedPxPerSecond * 8 / 17};

}  // namespace

Ball ball_at(double seconds) {
  const double x = kAcross.phase_px(seconds);
  const double y = kDown.phase_px(seconds);
  return {static_cast<float>(std::abs(x)), static_cast<float>(std::abs(y)),
          static_cast<float>(std::copysign(kAcross.speed_px_per_second, x)),
          static_cast<float>(std::copysign(kDown.speed_px_per_second, y))};
}

bool ball_bounces_between(double from_seconds, double to_seconds) {
  return kAcross.bounces(from_seconds) != kAcross.bounces(to_seconds) ||
         kDown.bounces(from_seconds) != kDown.bounces(to_seconds);
}

void advance(World& world) {
  const Ball before = world.ball;
  const Duration time = tick_time(++world.tick);
  world.time_ms = std::chrono::round<std::chrono::milliseconds>(time).count();
  world.ball = ball_at(to_seconds(time));
  if (before.velocity_x * world.ball.velocity_x >= 0) return;
  const size_t side = before.velocity_x > 0 ? 1 : 0;
  if (std::abs(world.paddles[side].y - world.ball.y) > kPaddleReachPx)
    ++world.paddles[1 - side].score;
}

void apply_input(World& world, const Input& input) {
  for (Paddle& paddle : world.paddles) {
    if (paddle.player != input.player || input.number <= paddle.last_input ||
        !std::isfinite(input.target_y))
      continue;
    paddle.last_input = input.number;
    paddle.y += std::clamp(input.target_y - paddle.y, -kPaddleStepPx, kPaddleStepPx);
    paddle.y = std::clamp<float>(paddle.y, kPaddleReachPx, kFieldHeightPx - kPaddleReachPx);
  }
}

std::shared_ptr<const schema::Schema> pong_schema() {
  return std::make_shared<schema::Schema>(config::parse_schema(kSchemaText, "pong.yaml"));
}

}  // namespace snaprelay::demo
