#include "demo/demo.hpp"

#include <fstream>
#include <iostream>
#include <system_error>

#include "cli/commands.hpp"
#include "config/input/units.hpp"
#include "demo/report.hpp"
#include "demo/simulation.hpp"

namespace snaprelay::cli {
namespace {

constexpr Duration kReportedDemoLength = std::chrono::seconds(10);
constexpr Duration kDemoReplayLength = std::chrono::seconds(60);

/// Names the option in what `parse` throws.
template <typename Parse>
auto parse_demo_option(const Arguments& arguments, const std::string& name, Parse parse) {
  try {
    return parse(arguments.text(name));
  } catch (const std::invalid_argument& error) {
    throw config::Error({"--" + name}, error.what());
  }
}

demo::Options demo_options(const Arguments& arguments) {
  demo::Options options{.seed = arguments.integer("seed", 0, INT64_MAX),
                        .live = !arguments.has("json")};
  if (arguments.has("json") || arguments.has("html")) options.length = kReportedDemoLength;
  if (const auto seconds = arguments.number("seconds", 0.1, 1e7))
    options.length = from_seconds(*seconds);
  if (const auto rate = arguments.number("fps", 60, 500)) options.frames_per_second = *rate;
  if (arguments.has("html")) options.replay_length = kDemoReplayLength;
  options.loss = arguments.percentage("loss", 0.5).value_or(options.loss);
  const std::string repair = config::lower(arguments.text("repair", "off"));
  if (repair != "off" && repair != "auto")
    throw config::Error({"--repair"}, "expected off or auto");
  if (repair == "auto") options.repair = link::Repair::automatic;
  if (arguments.has("metrics")) {
    options.metrics = parse_demo_option(arguments, "metrics", config::HostPort::parse);
    options.metrics->position = {"--metrics"};
    options.metrics->ips = config::resolve(*options.metrics);
  }
  return options;
}

int simulate_demo(const Arguments& arguments, const demo::Options& options) {
  for (const std::string name : {"json", "html", "fps", "loss", "repair", "seed", "metrics"}) {
    if (arguments.has(name))
      throw config::Error({"--" + name}, "cannot be combined with --simulate");
  }
  demo::print_simulated_table(options.length.value_or(std::chrono::minutes(10)), std::cout);
  return 0;
}

void write_demo_page(const std::string& path, const std::string& text, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  if (!(file << text).flush())
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

int run_demo(const Arguments& arguments) {
  const demo::Options options = demo_options(arguments);
  if (arguments.has("simulate")) return simulate_demo(arguments, options);
  // Find a bad path before the run, but keep an older page until there is a new one.
  if (arguments.has("html")) write_demo_page(arguments.text("html"), "", std::ios::app);
  const demo::Results results = demo::run(options);
  if (arguments.has("json")) std::cout << demo::summary_json(results);
  if (arguments.has("html"))
    write_demo_page(arguments.text("html"), demo::replay_page(results), std::ios::trunc);
  return 0;
}

}  // namespace

Command demo_command() {
  return {
      .name = "demo",
      .summary = "Play Pong through the relay, and compare the playout strategies",
      .options =
          {{"--seconds", "N", "Stop after N seconds (default: never; 10 with --json or --html)"},
           {"--json", "", "Print the results as JSON, at the end"},
           {"--html", "FILE", "Write a page that replays the last minute"},
           {"--loss", "PERCENT", "Packets lost each way (default: 2%)"},
           {"--repair", "MODE", "auto rebuilds what is lost (default: off)"},
           {"--fps", "N", "Frames that the players draw a second (default: 60)"},
           {"--seed", "N", "Repeat the network's dice"},
           {"--metrics", "HOST:PORT", "Where to serve /metrics (default: 127.0.0.1:9777, if free)"},
           {"--simulate", "", "Print the table of docs/playout.md from a virtual clock instead"}},
      .footer =
          "It needs no files and stays on loopback. A second of warm-up comes before the N "
          "seconds.",
      .run = run_demo};
}

}  // namespace snaprelay::cli
