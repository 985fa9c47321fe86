#include "playout/shooter.hpp"

#include <algorithm>

#include "playout/arena.hpp"
#include "playout/shooter_game.hpp"

namespace snaprelay::playout::shooter {
namespace {

constexpr double kFramesPerSecond = 144;
constexpr double kWarmUpSeconds = 2;
/// A slower player's step is too short to freeze or jump.
constexpr double kLeastJudgedSpeed = 2;
constexpr int kKeptWayTicks = 30;

struct Point {
  double x = 0, y = 0;
};
Point between(const Player& a, const Player& b, double share) {
  return {a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

/// The true game, by tick.
using History = std::vector<World>;

class Judge {
 public:
  explicit Judge(const History& truth) : truth_(truth) {}

  /// `tick` is the moment that the picture claims to show.
  void add(const World& drawn, double tick) {
    const World before = std::exchange(last_, drawn);
    if (before.tick == 0) return;
    const auto whole = static_cast<size_t>(tick);
    for (size_t i = 0; i < kPlayers; ++i) {
      const Player &now = drawn.players[i], &was = before.players[i];
      // A respawn has no true way between its ends.
      if (was.life != now.life || truth_[whole - 1].players[i].life != now.life ||
          truth_[whole + 1].players[i].life != now.life) {
        continue;
      }
      const Point right = at(i, tick), earlier = at(i, tick - kTicksPerSecond / kFramesPerSecond);
      errors_.push_back(std::hypot(now.x - right.x, now.y - right.y));
      const Point step{now.x - was.x, now.y - was.y};
      const Point true_step{right.x - earlier.x, right.y - earlier.y};
      const double true_length = std::hypot(true_step.x, true_step.y);
      if (step.x * true_step.x + step.y * true_step.y < -1e-4 * true_length) {
        score_.backward_steps += kept_its_way(i, whole, true_step);
      }
      if (true_length < kLeastJudgedSpeed / kFramesPerSecond) continue;
      const double share = std::hypot(step.x, step.y) / true_length;
      ++steps_;
      score_.frozen_percent += share < 0.25 ? 100 : 0;
      score_.jump_percent += share > 1.5 ? 100 : 0;
    }
  }

  Score finish(double delay_ms) {
    const auto p99 = errors_.begin() + std::ssize(errors_) * 99 / 100;
    std::nth_element(errors_.begin(), p99, errors_.end());
    return {delay_ms, score_.frozen_percent / steps_, score_.jump_percent / steps_, 100 * *p99,
            score_.backward_steps};
  }

 private:
  Point at(size_t player, double tick) const {
    const auto whole = static_cast<size_t>(tick);
    return between(truth_[whole].players[player], truth_[whole + 1].players[player],
                   tick - std::floor(tick));
  }
  bool kept_its_way(size_t player, size_t tick, Point way) const {
    for (size_t i = tick - kKeptWayTicks; i <= tick + 1; ++i) {
      const Player& then = truth_[i].players[player];
      const double along = then.vx * way.x + then.vy * way.y;
      if (std::hypot(then.vx, then.vy) < 0.01 ||
          along <= std::abs(then.vx * way.y - then.vy * way.x))
        return false;
    }
    return true;
  }

  const History& truth_;
  World last_;
  std::vector<double> errors_;
  double steps_ = 0;
  Score score_;
};

struct Packet {
  double arrives = 0;
  double sent = 0;
  uint32_t tick = 0;
};

std::vector<Packet> send(const Match& match, uint32_t ticks) {
  Random random(match.seed + 1000);
  std::vector<Packet> packets;
  bool losing = false;
  for (uint32_t tick = 1; tick < ticks; ++tick) {
    double sent = tick / kTicksPerSecond;
    if (match.sending == Sending::varies) sent += 0.008 * random.unit();
    if (match.sending == Sending::two_at_once) sent += tick % 2 / kTicksPerSecond;
    const double chance = match.burst == 1 ? match.loss
                          : losing         ? 1 - 1 / match.burst
                                           : match.loss / (1 - match.loss) / match.burst;
    losing = random.unit() < chance;
    if (!losing) packets.push_back({sent + 0.005 + 0.021 * random.unit(), sent, tick});
  }
  std::ranges::sort(packets, {}, &Packet::arrives);
  return packets;
}

World draw_plainly(const History& truth, const std::vector<bool>& arrived, double tick) {
  auto from = static_cast<size_t>(tick);
  size_t to = from + 1;
  while (from > 1 && !arrived[from]) --from;
  while (to < from + 64 && !arrived[to]) ++to;
  const double age = tick - static_cast<double>(from);
  World world = truth[from];
  for (size_t i = 0; i < kPlayers; ++i) {
    Player& player = world.players[i];
    const double lead = std::min(age / kTicksPerSecond, 0.1);
    const Point place = arrived[to] && truth[to].players[i].life == player.life
                            ? between(player, truth[to].players[i], age / (to - from))
                            : Point{player.x + player.vx * lead, player.y + player.vy * lead};
    player.x = static_cast<float>(place.x);
    player.y = static_cast<float>(place.y);
  }
  return world;
}

double frame_time(int frame) { return (frame + 0.3) / kFramesPerSecond; }

Score play_plainly(const History& truth, const std::vector<Packet>& packets, int frames,
                   double delay_ms) {
  Judge judge(truth);
  std::vector<bool> arrived(truth.size() + 64);
  auto next = packets.begin();
  for (int frame = 0; frame < frames; ++frame) {
    const double now = frame_time(frame);
    for (; next != packets.end() && next->arrives <= now; ++next) arrived[next->tick] = true;
    const double tick = (now - delay_ms / 1000) * kTicksPerSecond;
    if (now >= kWarmUpSeconds) judge.add(draw_plainly(truth, arrived, tick), tick);
  }
  return judge.finish(delay_ms);
}

}  // namespace

Scores play(const Match& match) {
  const auto ticks = static_cast<uint32_t>((to_seconds(match.length) + 1) * kTicksPerSecond);
  const auto frames = static_cast<int>(to_seconds(match.length) * kFramesPerSecond);
  Server server(match.seed);
  History truth(1);
  while (truth.size() < ticks) truth.push_back(server.step());
  const std::vector<Packet> packets = send(match, ticks);

  Playout playout;
  playout.set_schema(schema_from(schema_text(match)));
  playout.hear(player_time(0));
  Judge judge(truth);
  double delay_sum_ms = 0;
  int judged = 0;
  double ticks_behind_time = 0;
  auto next = packets.begin();
  for (int frame = 0; frame < frames; ++frame) {
    const double now = frame_time(frame);
    for (; next != packets.end() && next->arrives <= now; ++next) {
      playout.push(serialise(match.form, truth[next->tick]),
                   {from_seconds(next->sent) / 125us * 125us, next->tick}, player_time(1000 * now));
    }
    const std::optional<Sample> sample = playout.sample(player_time(1000 * now));
    if (!sample || now < kWarmUpSeconds) continue;
    // A picture that has run out of snapshots is judged by the moment that it ought to show.
    const double by_time = to_seconds(sample->time) * kTicksPerSecond;
    if (sample->tick && !sample->starved) ticks_behind_time = by_time - *sample->tick;
    const double tick = by_time - ticks_behind_time;
    judge.add(deserialise(match.form, sample->frame), tick);
    delay_sum_ms += 1000 * (now - tick / kTicksPerSecond);
    ++judged;
  }
  const Score ours = judge.finish(delay_sum_ms / judged);
  return {ours, play_plainly(truth, packets, frames, ours.delay_ms)};
}

}  // namespace snaprelay::playout::shooter
