#pragma once

#include <gtest/gtest.h>

#include "sim/world/game.hpp"
#include "sim/world/world.hpp"

namespace snaprelay::link {

using namespace std::chrono_literals;

inline constexpr Direction kDown = Direction::to_client;
inline constexpr Direction kUp = Direction::to_server;
inline constexpr Duration kTick = 16ms;

/// A world that records what crosses it, and loses the packets that `lose` picks.
struct Pair : sim::World {
  struct Way {
    std::vector<Buffer> packets;
    std::vector<Buffer> frames;
    std::vector<Duration> stamps;
    std::function<bool(Bytes)> lose;
    Duration transit = 10ms;
  };

  explicit Pair(sim::Setup setup = {}) : World(std::move(setup)) {
    path = [this](Direction direction, Bytes packet) {
      Way& way = direction == kDown ? down : up;
      way.packets.emplace_back(packet.begin(), packet.end());
      if (!way.lose || !way.lose(packet)) arrive(direction, packet, way.transit);
    };
    on_frame = [this](Direction direction, const Frame& frame) {
      Way& way = direction == kDown ? down : up;
      way.frames.emplace_back(frame.bytes.begin(), frame.bytes.end());
      way.stamps.push_back(frame.sent_at);
    };
  }

  void connect() {
    run(4 * (down.transit + up.transit) + 50ms);
    ASSERT_EQ(client().status(), Status::connected);
    down.packets.clear();
    up.packets.clear();
  }
  /// Sends the game's next snapshots, a tick apart, and returns the last.
  Buffer play(int ticks, Direction direction = kDown) {
    Buffer frame;
    for (int i = 0; i < ticks; ++i, run(kTick)) send(direction, frame = game.next_snapshot());
    return frame;
  }

  Endpoint& client() { return end(kUp).value(); }
  Endpoint& server() { return end(kDown).value(); }
  uint64_t resends(ResendReason reason) { return tally(kDown).resends[reason]; }
  uint64_t client_drops(DropReason reason) { return tally(kUp).drops[reason]; }
  uint32_t reference_age() { return tally(kDown).reference_age_frames; }

  sim::Game game{20, 1};
  Way down;
  Way up;
};

inline bool always(Bytes /*packet*/) { return true; }

inline std::function<bool(Bytes)> by_chance(double chance, uint64_t seed = 1) {
  return [chance, random = Random(seed)](Bytes) mutable { return random.chance(chance); };
}

}  // namespace snaprelay::link
