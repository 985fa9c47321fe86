#pragma once

#include <iosfwd>

#include "demo/bot.hpp"
#include "impair/settings.hpp"

namespace snaprelay::demo {

/// Transit uniform in 5 to 26 ms, with this chance of loss.
impair::Conditions jittery_network(double loss);
/// The same transit; 5% is lost in bursts of three packets on average.
impair::Conditions bursty_network();

/// As for a game that sends no velocities.
std::shared_ptr<const schema::Schema> pong_schema_without_rates();

/// Pong on a virtual clock.
struct Scenario {
  impair::Conditions network = jittery_network(0);
  double frames_per_second = 60;
  /// How much faster the player's clock runs than the server's.
  double drift_ppm = 0;
  /// Most games read their socket once a frame, and so see each arrival late.
  bool reads_once_a_frame = true;
  Duration length = std::chrono::minutes(10);
  /// It also places the player's frames between the server's ticks.
  uint64_t seed = 1;
  std::shared_ptr<const schema::Schema> schema = pong_schema();
};

/// A score for each style.
std::vector<Score> simulate(const Scenario& scenario, const std::vector<Style>& styles);

/// The table of docs/playout.md, in Markdown: each figure is the worst of its runs.
void print_simulated_table(Duration length, std::ostream& out);

}  // namespace snaprelay::demo
