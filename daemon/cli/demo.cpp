#include "demo/demo.hpp"

#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "demo/report.hpp"
#include "demo/simulation.hpp"

namespace snaprelay::cli {
namespace {

constexpr Duration kReportedDemoLength = std::chrono::seconds(10);
constexpr Duration kDemoReplayLength = std::chrono::seconds(60);

demo::Options demo_options(const Arguments& arguments) {
  demo::Options options{.seed = arguments.integer("seed", 0, INT64_MAX),
                        .live = !arguments.has("json")};
  if (arguments.has("json") || arguments.has("html")) options.length = kReportedDemoLength;
  if (const auto seconds = arguments.number("seconds", 0.1, 1e7))
    options.length = from_seconds(*seconds);
  if (const auto rate = arguments.number("fps", 60, 500)) options.frames_per_second = *rate;
  if (arguments.has("html")) options.replay_length = kDemoReplayLength;
  options.loss = arguments.percentage("loss", 0.5).value_or(options.loss);
  const std::string repair = lower(arguments.text("repair", "off"));
  if (repair != "off" && repair != "auto")
    throw config::Error({"--repair"}, "expected off or auto");
  if (repair == "auto") options.repair = link::Repair::automatic;
  options.metrics = arguments.parsed("metrics", config::HostPort::parse);
  if (options.metrics) {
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

int run_demo(const Arguments& arguments) {
  const demo::Options options = demo_options(arguments);
  if (arguments.has("simulate")) return simulate_demo(arguments, options);
  std::optional<OutputFile> page;
  if (arguments.has("html")) page.emplace(arguments.text("html"), "page", "--html", arguments);
  const demo::Results results = demo::run(options);
  if (arguments.has("json")) std::cout << demo::summary_json(results);
  if (page) page->write(as_bytes(demo::replay_page(results)));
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
