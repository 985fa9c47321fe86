#pragma once

#include "config/address.hpp"
#include "demo/match.hpp"

namespace snaprelay::demo {

struct Options {
  /// Without it, until SIGINT or SIGTERM.
  std::optional<Duration> length;
  double frames_per_second = 60;
  double loss = 0.02;
  link::Repair repair = link::Repair::off;
  std::optional<uint64_t> seed;
  /// Without it, 127.0.0.1:9777, or a free port if that one is taken.
  std::optional<config::HostPort> metrics;
  /// How much of the end of the run to keep as pictures.
  Duration replay_length{};
  /// Print the summary to standard output as it changes, and at the end.
  bool live = true;
};

/// Plays Pong through an encode and a decode route, and serves their metrics. Throws if it cannot.
Results run(const Options& options);

}  // namespace snaprelay::demo
