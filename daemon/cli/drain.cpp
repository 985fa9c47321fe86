#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "cli/admin_client.hpp"
#include "cli/commands.hpp"

namespace snaprelay::cli {
namespace {

/// Soon enough for a script that waits, and no load on the relay.
constexpr Duration kDrainPollInterval = std::chrono::milliseconds(200);

void wait_for_drain(const RunningRelay& relay) {
  try {
    while (true) {
      const nlohmann::json status = ask_relay(relay.socket, {.command = "status"});
      if (status.at("pid") != relay.pid) throw std::runtime_error("the relay was restarted");
      if (status.at("draining") == false) throw std::runtime_error("the drain was cancelled");
      std::this_thread::sleep_for(kDrainPollInterval);
    }
  } catch (const NoRelay&) {
    fmt::print("the relay has stopped\n");
  }
}

int run_drain(const Arguments& arguments) {
  const std::optional<Duration> timeout = arguments.duration("timeout");
  const RunningRelay relay = only_relay(find_relays(arguments));
  if (arguments.has("cancel")) {
    tell_relay(relay.socket, {.command = "resume"});
    return 0;
  }
  tell_relay(relay.socket, {.command = "drain", .timeout = timeout});
  std::fflush(stdout);
  if (arguments.has("wait")) wait_for_drain(relay);
  return 0;
}

}  // namespace

Command drain_command() {
  Command command{
      .name = "drain",
      .summary = "Refuse new sessions, and exit when the last one ends",
      .options = {{"--timeout", "DURATION", "Exit by then in any case (default: drain_timeout)"},
                  {"--wait", "", "Return only when the relay has stopped"},
                  {"--cancel", "", "Take new sessions again"}},
      .footer = "/readyz fails meanwhile, so that a balancer sends newcomers elsewhere.",
      .run = run_drain};
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
