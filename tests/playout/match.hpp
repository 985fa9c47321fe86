#pragma once

#include <algorithm>

#include "playout/arena.hpp"

// A server that a test scripts tick by tick, behind a network that it can spoil.
namespace snaprelay::playout {

/// By key: where each thing is.
using Things = std::map<uint32_t, float>;

struct Picture {
  double at_ms = 0;
  Things things;
  Sample sample;
};

struct ScriptedMatch {
  explicit ScriptedMatch(const std::string& tick_type = "u32", const std::string& x_hints = "",
                         const Settings& settings = {})
      : playout(settings, Losses([this](uint64_t after, uint64_t before) {
                  return std::count(arrived.begin() + static_cast<ptrdiff_t>(after) + 1,
                                    arrived.begin() + static_cast<ptrdiff_t>(before), false);
                })) {
    playout.set_schema(schema_from("  world:\n    tick: " + tick_type +
                                   "\n    things[u32]:\n      id: u32 key\n      x: f32 position " +
                                   x_hints + "\n"));
    playout.hear(player_time(0));
  }
  ScriptedMatch(const ScriptedMatch&) = delete;

  void send(double at_ms, uint32_t tick, const Things& things, bool lost = false,
            double repair_ms = 0) {
    Buffer frame;
    Writer out(frame);
    out.u32(tick);
    out.u32(things.size());
    for (const auto& [id, x] : things) {
      out.u32(id);
      out.u32(std::bit_cast<uint32_t>(x));
    }
    const Delivery delivery{ms(at_ms) / 125us * 125us, arrived.size(), repair_ms > 0};
    arrived.push_back(false);
    const double arrives_ms = at_ms + transit_ms(at_ms) + repair_ms;
    if (!lost) flying.emplace(arrives_ms, std::pair{frame, delivery});
  }

  /// Draws at 144 Hz, and keeps the pictures from `from_ms` on.
  std::vector<Picture> watch(double from_ms, double until_ms) {
    std::vector<Picture> pictures;
    for (; now_ms < until_ms; now_ms += kFrameMs) {
      const Instant now = player_time(player_clock(now_ms));
      for (; !flying.empty() && flying.begin()->first <= now_ms; flying.erase(flying.begin())) {
        const auto& [frame, delivery] = flying.begin()->second;
        arrived[delivery.number] = true;
        playout.hear(now);
        EXPECT_TRUE(playout.push(frame, delivery, now));
      }
      if (link_is_heard) playout.hear(now);
      const std::optional<Sample> sample = playout.sample(now);
      if (!sample || now_ms < from_ms) continue;
      Picture& picture = pictures.emplace_back(Picture{now_ms, {}, *sample});
      Reader in(sample->frame.subspan(4));
      for (uint32_t count = in.u32(); count > 0; --count) {
        const uint32_t id = in.u32();
        picture.things[id] = std::bit_cast<float>(in.u32());
      }
    }
    EXPECT_FALSE(pictures.empty());
    return pictures;
  }

  static constexpr double kFrameMs = 1000.0 / 144;

  Random random{1};
  std::function<double(double sent_ms)> transit_ms = [this](double) {
    return 5 + 21 * random.unit();
  };
  std::function<double(double now_ms)> player_clock = [](double now) { return now; };
  /// As with ACKs that come while the server is quiet.
  bool link_is_heard = false;
  std::vector<bool> arrived{true};
  std::multimap<double, std::pair<Buffer, Delivery>> flying;
  double now_ms = 0.3;
  Playout playout;
};

struct Steps {
  double least = INFINITY;
  double most = -INFINITY;
};

/// One thing's steps from picture to picture, as shares of that at `per_second`.
inline Steps steps_of(const std::vector<Picture>& pictures, uint32_t id, double per_second) {
  Steps steps;
  for (size_t i = 1; i < pictures.size(); ++i) {
    const double step = pictures[i].things.at(id) - pictures[i - 1].things.at(id);
    const double share = step / (per_second * ScriptedMatch::kFrameMs / 1000);
    steps = {std::min(steps.least, share), std::max(steps.most, share)};
  }
  return steps;
}

inline void expect_even(const std::vector<Picture>& pictures, double per_second,
                        double tolerance = 0.15) {
  const Steps steps = steps_of(pictures, 1, per_second);
  EXPECT_GT(steps.least, 1 - tolerance);
  EXPECT_LT(steps.most, 1 + tolerance);
}

inline constexpr double kTickMs = 1000.0 / 60;
/// Thing 1, at 60 units a second.
inline Things walker(double tick) { return {{1, static_cast<float>(tick)}}; }

}  // namespace snaprelay::playout
