#pragma once

#include <array>
#include <bit>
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
  if (match.form == Form::protobuf) {
    return "  snapshot:\n    tick: uint32 counter" + clock + R"(
    players: player[]
format: protobuf
types:
  player:
    id: uint32 key
    life: uint32 teleport
    x: float position rate=vx
    y: float position rate=vy
    vx: float velocity
    vy: float velocity
)";
  }
  return "  snapshot:\n    tick: u32 counter" + clock +
         "\n    players[u32]:\n      id: u32 key\n      life: u32 teleport\n"
         "      place: f32[2] position" +
         rate + "\n      velocity: f32[2] velocity\n";
}

inline constexpr uint8_t kVarint = 0, kNested = 2, kFixed32 = 5;
inline constexpr std::array kFloatFields = {&Player::x, &Player::y, &Player::vx, &Player::vy};

/// As proto3 writes it: a field that is 0 is left out, so a record's size changes as it moves.
inline Buffer as_protobuf(const Player& player) {
  Buffer bytes;
  Writer out(bytes);
  out.u8(1 << 3 | kVarint);
  out.varint(player.id);
  out.u8(2 << 3 | kVarint);
  out.varint(player.life);
  for (size_t i = 0; i < kFloatFields.size(); ++i) {
    const auto bits = std::bit_cast<uint32_t>(player.*kFloatFields[i]);
    if (bits == 0) continue;
    out.u8((3 + i) << 3 | kFixed32);
    out.u32(bits);
  }
  return bytes;
}

inline Player from_protobuf(Reader in) {
  Player player;
  while (in.remaining() > 0) {
    const uint8_t field = in.u8() >> 3;
    if (field <= 2) {
      (field == 1 ? player.id : player.life) = in.varint();
    } else {
      player.*kFloatFields.at(field - 3) = std::bit_cast<float>(in.u32());
    }
  }
  return player;
}

inline Buffer serialise(Form form, const World& world) {
  Buffer frame;
  Writer out(frame);
  if (form != Form::protobuf) {
    out.raw({reinterpret_cast<const uint8_t*>(&world), sizeof world});
    return frame;
  }
  out.u8(1 << 3 | kVarint);
  out.varint(world.tick);
  for (const Player& player : world.players) {
    out.u8(2 << 3 | kNested);
    out.sized(as_protobuf(player));
  }
  return frame;
}

inline World deserialise(Form form, Bytes frame) {
  World world;
  if (form != Form::protobuf) {
    std::memcpy(&world, frame.data(), std::min(frame.size(), sizeof world));
    return world;
  }
  Reader in(frame.subspan(1));
  world.tick = in.varint();
  for (Player& player : world.players) {
    in.u8();
    player = from_protobuf(Reader(in.sized()));
  }
  return world;
}

}  // namespace snaprelay::playout::shooter
