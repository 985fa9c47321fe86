#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <optional>

#include "base/time.hpp"
#include "schema/schema.hpp"

// The game. Its datagrams are these structs, which config/schemas/pong.yaml describes.
namespace snaprelay::demo {

static_assert(std::endian::native == std::endian::little);

inline constexpr int kTicksPerSecond = 60;
inline constexpr double kFieldWidthPx = 800;
inline constexpr double kFieldHeightPx = 600;
inline constexpr double kBallSpeedPxPerSecond = 570;

struct Ball {
  float x = 0;
  float y = 0;
  float velocity_x = 0;
  float velocity_y = 0;
};

struct Paddle {
  uint32_t player = 0;
  uint32_t last_input = 0;
  float y = kFieldHeightPx / 2;
  uint32_t score = 0;
  std::array<char, 16> name{};
};

struct World {
  uint32_t tick = 0;
  uint32_t time_ms = 0;
  Ball ball;
  std::array<Paddle, 2> paddles = {
      {{.player = 1, .name = {"left"}}, {.player = 2, .name = {"right"}}}};
};

struct Input {
  /// Any but 1 and 2 only watches.
  uint32_t player = 0;
  uint32_t number = 0;
  float target_y = 0;
};

template <typename Message>
Bytes pack(const Message& message) {
  return {reinterpret_cast<const uint8_t*>(&message), sizeof message};
}

template <typename Message>
std::optional<Message> unpack(Bytes bytes) {
  if (bytes.size() != sizeof(Message)) return std::nullopt;
  Message message;
  std::memcpy(&message, bytes.data(), sizeof message);
  return message;
}

constexpr Duration tick_time(int64_t tick) {
  return Duration(std::chrono::seconds(tick)) / kTicksPerSecond;
}

/// The ball comes back off all four walls, whether a paddle met it or a point was scored. So its
/// true place is known for any moment since the first tick.
Ball ball_at(double seconds);
bool ball_bounces_between(double from_seconds, double to_seconds);

void advance(World& world);
/// Moves the player's paddle one step, unless the input is stale.
void apply_input(World& world, const Input& input);

std::shared_ptr<const schema::Schema> pong_schema();

}  // namespace snaprelay::demo
