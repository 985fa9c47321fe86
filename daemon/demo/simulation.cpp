#include "demo/simulation.hpp"

#include <fmt/format.h>

#include <map>
#include <ostream>

#include "base/random.hpp"
#include "impair/decider.hpp"

namespace snaprelay::demo {
namespace {

constexpr uint64_t kSeedsPerRow = 3;
/// The two clocks have nothing in common.
constexpr Duration kPlayerClockStart = std::chrono::hours(7);
constexpr Duration kStampStep = std::chrono::microseconds(125);

/// One direction of the network.
template <typename Message>
class Wire {
 public:
  Wire(const Scenario& scenario, Direction direction)
      : network_{.steps = {{{}, scenario.network, scenario.network}}},
        decider_(scenario.seed, direction, {}) {}

  void send(const Message& message, Duration now) {
    const impair::Verdict verdict = decider_.decide(network_, sizeof message, Instant(now));
    if (!verdict.drop) flying_.emplace(verdict.release.time_since_epoch(), message);
  }

  template <typename Receive>
  void deliver_until(Duration now, Receive receive) {
    while (!flying_.empty() && flying_.begin()->first <= now) {
      receive(flying_.begin()->second, flying_.begin()->first);
      flying_.erase(flying_.begin());
    }
  }

 private:
  impair::Settings network_;
  impair::Decider decider_;
  std::multimap<Duration, Message> flying_;
};

void keep_worst(Score& worst, const Score& score) {
  for (double Score::*figure :
       {&Score::delay_ms, &Score::frozen_percent, &Score::jump_percent,
        &Score::out_of_field_percent, &Score::worst_error_px, &Score::paddle_lag_px}) {
    worst.*figure = std::max(worst.*figure, score.*figure);
  }
}

void print_rows(std::string_view label, const std::vector<Scenario>& scenarios,
                const std::vector<Style>& styles, std::ostream& out) {
  std::vector<Score> worst(styles.size());
  for (Scenario scenario : scenarios) {
    for (scenario.seed = 1; scenario.seed <= kSeedsPerRow; ++scenario.seed) {
      const std::vector<Score> scores = simulate(scenario, styles);
      for (size_t i = 0; i < styles.size(); ++i) keep_worst(worst[i], scores[i]);
    }
  }
  for (size_t i = 0; i < styles.size(); ++i) {
    const Score& score = worst[i];
    out << fmt::format(
               "| {:<15} | {:<13} | {:4.1f} ms | {:6.3f}% | {:6.3f}% | {:11.3g}% | {:5.1f} px | "
               "{:7.1f} px |",
               i == 0 ? label : "", styles[i].name, score.delay_ms, score.frozen_percent,
               score.jump_percent, score.out_of_field_percent, score.worst_error_px,
               score.paddle_lag_px)
        << std::endl;
  }
}

}  // namespace

impair::Conditions jittery_network(double loss) {
  using std::chrono::microseconds;
  return {.delay = microseconds(15'500), .jitter = microseconds(10'500), .loss = loss};
}

impair::Conditions bursty_network() {
  impair::Conditions network = jittery_network(0);
  network.burst = {.enter = 1.0 / 3 / 19, .leave = 1.0 / 3};
  return network;
}

std::shared_ptr<const schema::Schema> pong_schema_without_rates() {
  const auto schema = std::make_shared<schema::Schema>(*pong_schema());
  for (schema::Table& table : schema->kinds[0].tables) {
    for (schema::Field& field : table.fields) field.rate_field.reset();
  }
  return schema;
}

std::vector<Score> simulate(const Scenario& scenario, const std::vector<Style>& styles) {
  const double pace = 1 + scenario.drift_ppm * 1e-6;
  const auto player_clock = [&](Duration time) {
    return Instant(kPlayerClockStart + from_seconds(to_seconds(time) * pace));
  };
  Wire<World> down(scenario, Direction::to_client);
  Wire<Input> up(scenario, Direction::to_server);
  World world;
  Bot bot(0, styles);
  bot.set_schema(scenario.schema);
  const double phase = Random(scenario.seed).unit();
  int64_t inputs = 0;

  for (int64_t frame = 0;; ++frame) {
    const Duration now = from_seconds((frame + phase) / (scenario.frames_per_second * pace));
    if (now > scenario.length + Bot::kWarmUp) break;
    while (tick_time(world.tick + 1) <= now) {
      up.deliver_until(tick_time(world.tick + 1),
                       [&](const Input& input, Duration) { apply_input(world, input); });
      advance(world);
      down.send(world, tick_time(world.tick));
    }
    down.deliver_until(now, [&](const World& snapshot, Duration arrival) {
      bot.receive(pack(snapshot),
                  {tick_time(snapshot.tick) / kStampStep * kStampStep, snapshot.tick},
                  player_clock(scenario.reads_once_a_frame ? now : arrival));
    });
    for (; tick_time(inputs) <= now; ++inputs) up.send(bot.play(), now);
    bot.draw(player_clock(now), now);
  }

  std::vector<Score> scores;
  for (const Court& court : bot.courts()) scores.push_back(court.meter.score());
  return scores;
}

void print_simulated_table(Duration length, std::ostream& out) {
  const auto runs = [&](const impair::Conditions& network,
                        const std::vector<double>& drifts_ppm = {0}) {
    std::vector<Scenario> scenarios;
    for (const double drift_ppm : drifts_ppm) {
      for (const double rate : {60, 144}) {
        scenarios.push_back({.network = network,
                             .frames_per_second = rate,
                             .drift_ppm = drift_ppm,
                             .length = length});
      }
    }
    return scenarios;
  };
  const std::vector<Style> strategies = strategy_styles();
  const std::vector<Style> presets = {strategies[1], low_latency_style()};
  const std::vector<Style> all = {
      strategies[1], low_latency_style(),      strategies[2],
      strategies[3], {"hold", {.hold = true}}, {"hold, 300%", {.buffer_ticks = 3, .hold = true}}};
  const std::vector<Style> for_bursts = {
      strategies[1],
      low_latency_style(),
      {"up to 500 ms", {.max_extrapolation = std::chrono::milliseconds(500)}}};
  std::vector<Scenario> without_rates = runs(jittery_network(0.05));
  for (Scenario& scenario : without_rates) scenario.schema = pong_schema_without_rates();
  out << "| network         | style         |   delay |  frozen |   jumps | out of field |    "
         "error | paddle lag |\n"
         "|-----------------|---------------|--------:|--------:|--------:|-------------:|---------"
         ":|-----------:|\n";
  print_rows("no loss, 60 Hz", {{.length = length}}, {strategies[0]}, out);
  print_rows("no loss", runs(jittery_network(0)), presets, out);
  print_rows("2% loss", runs(jittery_network(0.02)), presets, out);
  print_rows("5% loss", runs(jittery_network(0.05)), all, out);
  print_rows("5%, no `rate`", without_rates, presets, out);
  print_rows("5% in bursts", runs(bursty_network()), for_bursts, out);
  print_rows("2%, 200 ppm", runs(jittery_network(0.02), {-200, 200}), presets, out);
}

}  // namespace snaprelay::demo
