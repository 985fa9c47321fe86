#include "sim/world/conditions.hpp"

#include <sstream>

#include "sim/world/game.hpp"

namespace snaprelay::sim {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMatchLength = 20s;
constexpr Duration kSpellLength = 4s;
/// An encrypted packet's header and tag, with an ACK.
constexpr size_t kMostLinkBytes = 29;
constexpr double kWideRoom = 4;

class ConditionsDraw {
 public:
  explicit ConditionsDraw(uint64_t seed) : random_(~seed) {
    Setup& setup = drawn_.setup;
    setup = {.client = {.mtu = link::kAutoMtu}, .server = {.mtu = link::kAutoMtu}, .seed = seed};
    if (random_.chance(0.3)) setup.encrypt();
    if (random_.chance(0.25)) setup.server.repair = link::Repair::automatic;
    drawn_.tick = pick<Duration>({16ms, 16ms, 33ms, 50ms});
    ticks_ = kMatchLength / drawn_.tick;
    text_ << "tick " << drawn_.tick / 1ms << " ms"
          << (setup.secret_keys.empty() ? "" : ", encrypted") << (repairs() ? ", repair" : "");
  }

  Conditions draw() {
    draw_frames();
    Conditions::Spell spell;
    for (const Direction direction : kDirections) spell.lines[direction] = draw_line(direction);
    for (; spell.first_tick < ticks_; spell.first_tick += kSpellLength / drawn_.tick) {
      if (spell.first_tick > 0) change(spell);
      drawn_.spells.push_back(spell);
      spell.stall = {};
      if (spell.first_tick > 0 && random_.chance(0.15)) add_outage(spell);
    }
    drawn_.description = text_.str();
    return std::move(drawn_);
  }

 private:
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  void draw_frames() {
    compressible_ = random_.chance(0.6);
    const auto entities = pick<size_t>({20, 40, 100});
    const auto noise_bytes = pick<size_t>({40, 300, 1000, 1200, 1440});
    Game game(entities, random_.next());
    Game player(1, random_.next());
    for (size_t tick = 0; tick < ticks_; ++tick) {
      Buffer frame;
      Writer(frame).u32(tick);
      Writer(frame).raw(noise(compressible_ ? 0 : noise_bytes - frame.size(), random_));
      drawn_.frames[Direction::to_client].push_back(compressible_ ? game.next_snapshot() : frame);
      drawn_.frames[Direction::to_server].push_back(player.next_snapshot());
    }
    text_ << ", frames of " << frame_bytes(Direction::to_client)
          << (compressible_ ? " B" : " random B");
    if (compressible_ && random_.chance(0.5)) {
      drawn_.setup.server.profile = Game::profile("game", pick<size_t>({0, 30}));
      text_ << ", profile of " << drawn_.setup.server.profile->bytes().size() << " B";
    }
  }

  bool repairs() const { return drawn_.setup.server.repair != link::Repair::off; }
  size_t frame_bytes(Direction direction) const { return drawn_.frames[direction][0].size(); }

  /// Only frames that shrink may get a line too slow for them.
  void draw_rate(Direction direction, Line& line) {
    const bool down = direction == Direction::to_client;
    const auto rate_for = [&](size_t bytes) {
      return 8 * static_cast<double>(bytes + Line::kHeaderBytes) / to_seconds(drawn_.tick);
    };
    const size_t bytes = frame_bytes(direction);
    const double needed = rate_for(bytes + kMostLinkBytes);
    line.bits_per_second = std::max(needed * pick({1.3, kWideRoom, 100.0}), down ? 256e3 : 64e3);
    if (down && compressible_ && random_.chance(0.4)) {
      line.bits_per_second = std::max(rate_for(bytes) * pick({0.5, 0.9}), 64e3);
    }
    drawn_.narrow[direction] |= line.bits_per_second < needed * kWideRoom;
    // Any queue holds two full packets.
    line.queue = std::max(pick<Duration>({50ms, 100ms, 300ms, 1000ms}),
                          from_seconds(2 * 8 * 1500 / line.bits_per_second));
    text_ << ' ' << static_cast<int>(line.bits_per_second / 1e3) << " kbit/s with "
          << line.queue / 1ms << " ms";
  }

  void draw_mtu(Direction direction, Line& line) {
    line.mtu = pick<size_t>({548, 1072, 1252, 1372, 1472, 1472});
    if (line.mtu < frame_bytes(direction) + kMostLinkBytes) line.mtu = link::kEthernetMtuIpv4;
    text_ << " mtu " << line.mtu;
  }

  void draw_weather(Line& line) {
    line.transit = pick<Duration>({2ms, 20ms, 50ms, 120ms});
    line.loss = pick({0.0, 0.0, 0.01, 0.05, 0.2});
    line.jitter = pick<Duration>({0ms, 0ms, 5ms, 30ms});
    line.reorders = random_.chance(0.5);
    text_ << " transit " << line.transit / 1ms << '+' << line.jitter / 1ms << " ms"
          << (line.reorders ? "" : " in order") << " loss " << line.loss;
  }

  Line draw_line(Direction direction) {
    Line line;
    text_ << "\n  " << name(direction) << ':';
    draw_rate(direction, line);
    draw_mtu(direction, line);
    draw_weather(line);
    return line;
  }

  void change(Conditions::Spell& spell) {
    const Direction direction =
        pick({Direction::to_client, Direction::to_client, Direction::to_server});
    text_ << "\n  tick " << spell.first_tick << ", " << name(direction) << ':';
    switch (random_.below(5)) {
      case 0:
        return draw_rate(direction, spell.lines[direction]);
      case 1:
        return draw_mtu(direction, spell.lines[direction]);
      case 2:
        return draw_weather(spell.lines[direction]);
      default:
        spell.load = pick({0.0, 0.5, 0.9, 1.5});
        spell.stall = pick<Duration>({0ms, 100ms, 600ms});
        text_ << " load " << spell.load << " stall " << spell.stall / 1ms << " ms";
    }
  }

  /// It takes the start of the spell, which then goes on as it was.
  void add_outage(Conditions::Spell spell) {
    const auto length = pick<Duration>({200ms, 1000ms, 2400ms});
    const uint64_t ways = 1 + random_.below(3);
    drawn_.spells.back().lines[Direction::to_client].down = (ways & 1) != 0;
    drawn_.spells.back().lines[Direction::to_server].down = (ways & 2) != 0;
    spell.first_tick += length / drawn_.tick;
    drawn_.spells.push_back(spell);
    text_ << ", outage of " << length / 1ms << " ms" << ((ways & 1) != 0 ? " down" : "")
          << ((ways & 2) != 0 ? " up" : "");
  }

  Random random_;
  Conditions drawn_;
  size_t ticks_ = 0;
  bool compressible_ = false;
  std::ostringstream text_;
};

}  // namespace

Conditions draw_conditions(uint64_t seed) { return ConditionsDraw(seed).draw(); }

}  // namespace snaprelay::sim
