#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <map>

#include "base/random.hpp"
#include "config/schema/file.hpp"
#include "playout/playout.hpp"

// A small game for the playout tests. Times are milliseconds on the server's clock.
namespace snaprelay::playout {

using namespace std::chrono_literals;

struct Unit {
  uint16_t id = 1;
  uint8_t owner = 0;
  uint8_t lives = 0;
  uint16_t last_input = 0;
  uint16_t heading = 0;
  float x = 0;
  float speed = 0;
  float yaw = 0;
  std::array<float, 4> turn = {0, 0, 0, 1};
  uint32_t health = 0;
};
using Units = std::vector<Unit>;

inline std::shared_ptr<const schema::Schema> schema_from(const std::string& messages) {
  return std::make_shared<schema::Schema>(
      config::parse_schema("version: 2\nto_client:\n" + messages, "test"));
}

inline std::shared_ptr<const schema::Schema> arena_schema(const std::string& x_hints = "",
                                                          const std::string& lives_hints = "") {
  return schema_from(R"(
  chat:
    text: bytes[5]
  world:
    units[rest]:
      id: u16 key
      owner: u8 owner
      lives: u8 )" + lives_hints +
                     R"(
      last_input: u16 last_input
      heading: u16 angle
      x: f32 position )" +
                     x_hints + R"(
      speed: f32 velocity smooth=step
      yaw: f32 angle=degrees
      turn: f32[4] quaternion
      health: u32
)");
}

template <typename Item>
Bytes bytes_of(const std::vector<Item>& items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size() * sizeof(Item)};
}

template <typename Item>
std::vector<Item> items_of(Bytes frame) {
  std::vector<Item> items(frame.size() / sizeof(Item));
  std::copy(frame.begin(), frame.end(), reinterpret_cast<uint8_t*>(items.data()));
  return items;
}

inline Duration ms(double count) { return from_seconds(count / 1000); }
/// The player's clock is far from the server's.
inline Instant player_time(double count) { return Instant(5h + ms(count)); }

/// A playout that the test feeds by hand.
struct Screen {
  explicit Screen(const Settings& settings,
                  std::shared_ptr<const schema::Schema> schema = arena_schema())
      : playout(settings) {
    playout.set_schema(std::move(schema));
  }

  void arrive(double sent_ms, const Units& units, double transit_ms = 0) {
    EXPECT_TRUE(playout.push(bytes_of(units), {ms(sent_ms)}, player_time(sent_ms + transit_ms)));
  }
  Units draw(double now_ms) {
    last = playout.sample(player_time(now_ms)).value_or(Sample{});
    return items_of<Unit>(last.frame);
  }
  Unit unit(double now_ms) { return draw(now_ms).at(0); }

  Playout playout;
  Sample last;
};

/// A server whose unit moves one pixel a millisecond, a network and a 100 Hz screen.
struct Stream {
  explicit Stream(const Settings& settings = {}) : screen(settings) {}

  struct Span {
    double least_speed = 1e9;
    double most_speed = 0;
    /// From tick to screen, at the last frame.
    double delay_ms = 0;
    uint64_t starved = 0;
  };

  /// The speeds are those of the playout clock.
  Span run(double length_ms) {
    Span span;
    for (const double end_ms = now_ms + length_ms; now_ms < end_ms; now_ms += 10) {
      send_and_deliver();
      const Duration before = screen.last.time;
      const bool had_picture = !screen.last.frame.empty();
      if (screen.draw(now_ms * pace).empty()) continue;
      span.delay_ms = now_ms - 1000 * to_seconds(screen.last.time);
      span.starved += screen.last.starved;
      if (!had_picture) continue;
      const double speed = to_seconds(screen.last.time - before) * 100;
      span.least_speed = std::min(span.least_speed, speed);
      span.most_speed = std::max(span.most_speed, speed);
    }
    return span;
  }

  void send_and_deliver() {
    for (; next_tick_ms <= now_ms; next_tick_ms += tick_ms) {
      if (!paused)
        flying.emplace(next_tick_ms + transit_ms + jitter_ms * random.unit(), next_tick_ms);
    }
    for (; !flying.empty() && flying.begin()->first <= now_ms; flying.erase(flying.begin())) {
      const auto [arrival_ms, sent_ms] = *flying.begin();
      screen.arrive(sent_ms, {{.x = static_cast<float>(sent_ms)}}, arrival_ms * pace - sent_ms);
    }
  }

  double tick_ms = 1000.0 / 60;
  double transit_ms = 5;
  double jitter_ms = 21;
  /// Of the player's clock.
  double pace = 1;
  bool paused = false;

  Screen screen;
  double now_ms = 0;
  double next_tick_ms = 0;
  std::multimap<double, double> flying;
  Random random{1};
};

}  // namespace snaprelay::playout
