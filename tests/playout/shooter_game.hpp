#pragma once

#include <array>
#include <cmath>
#include <cstring>

#include "base/bytes.hpp"
#include "base/random.hpp"
#include "playout/shooter.hpp"

namespace snaprelay::playout::shooter {

inline constexpr int kPlayers = 12;
inline constexpr double kTicksPerSecond = 60;
inline constexpr double kRunSpeed = 8;

struct Player {
  uint32_t id = 0;
  uint32_t life = 0;
  float x = 0, y = 0, vx = 0, vy = 0;
};
struct World {
  uint32_t tick = 0;
  uint32_t count = kPlayers;
  std::array<Player, kPlayers> players;
};

/// Players hold one of nine directions for 5 to 85 ticks, and reach it at 60 m/s^2.
class Server {
 public:
  explicit Server(uint64_t seed) : random_(seed) {
    for (uint32_t i = 0; i < kPlayers; ++i) respawn(world_.players[i] = {.id = i + 1});
  }

  const World& step() {
    ++world_.tick;
    for (size_t i = 0; i < kPlayers; ++i) {
      Player& player = world_.players[i];
      Keys& keys = keys_[i];
      if (--keys.ticks <= 0) keys = press();
      const double dx = keys.vx - player.vx, dy = keys.vy - player.vy;
      const double share = std::min(1.0, 1 / std::max(std::hypot(dx, dy), 1e-9));
      player.vx += static_cast<float>(dx * share);
      player.vy += static_cast<float>(dy * share);
      player.x += static_cast<float>(player.vx / kTicksPerSecond);
      player.y += static_cast<float>(player.vy / kTicksPerSecond);
      if (random_.below(1200) == 0) respawn(player);
    }
    return world_;
  }

 private:
  struct Keys {
    double vx = 0, vy = 0;
    int ticks = 0;
  };

  Keys press() {
    const int ticks = 5 + static_cast<int>(80 * random_.unit() * random_.unit());
    if (random_.unit() < 0.22) return {0, 0, ticks};
    const double x = static_cast<double>(random_.below(3)) - 1;
    const double y = static_cast<double>(random_.below(3)) - 1;
    const double scale = kRunSpeed / std::max(std::hypot(x, y), 1.0);
    return {x * scale, y * scale, ticks};
  }
  void respawn(Player& player) {
    player.x = static_cast<float>(160 * random_.unit());
    player.y = static_cast<float>(160 * random_.unit());
    player.vx = player.vy = 0;
    ++player.life;
  }

  Random random_;
  World world_;
  std::array<Keys, kPlayers> keys_;
};

inline std::string schema_text(const Match& match) {
  const std::string clock = match.names_clock ? " clock=60Hz" : "";
  const std::string rate = match.form == Form::floats_without_rates ? "" : " rate=velocity";
  return "  snapshot:\n    tick: u32 counter" + clock +
         "\n    players[u32]:\n      id: u32 key\n      life: u32 teleport\n"
         "      place: f32[2] position" +
         rate + "\n      velocity: f32[2] velocity\n";
}

inline Buffer serialise(Form /*form*/, const World& world) {
  Buffer frame(sizeof world);
  std::memcpy(frame.data(), &world, sizeof world);
  return frame;
}

inline World deserialise(Form /*form*/, Bytes frame) {
  World world;
  std::memcpy(&world, frame.data(), std::min(frame.size(), sizeof world));
  return world;
}

}  // namespace snaprelay::playout::shooter
