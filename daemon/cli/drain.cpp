#include <fmt/format.h>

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

/// Null if the relay no longer has it.
nlohmann::json route_status(const RunningRelay& relay, const std::string& name) {
  const nlohmann::json status = ask_relay(relay.socket, {.command = "status"});
  if (status.at("pid") != relay.pid) throw std::runtime_error("the relay was restarted");
  for (const nlohmann::json& route : status.at("routes")) {
    if (route.at("name") == name) return route;
  }
  return {};
}

void wait_for_route(const RunningRelay& relay, const std::string& name) {
  for (auto route = route_status(relay, name); !route.is_null() && route.at("sessions") != 0;
       route = route_status(relay, name)) {
    if (route.at("draining") == false) throw std::runtime_error("the drain was cancelled");
    std::this_thread::sleep_for(kDrainPollInterval);
  }
  fmt::print("route {} has no sessions\n", name);
}

int run_drain(const Arguments& arguments) {
  const std::optional<Duration> timeout = arguments.duration("timeout");
  const RunningRelay relay = only_relay(find_relays_for_route(arguments));
  const std::string route = arguments.text("route");
  // The first release would ignore the name, and drain all its routes.
  if (arguments.has("route") && !route_status(relay, route).contains("draining")) {
    throw std::runtime_error("this relay is too old to drain one route; restart it first");
  }
  if (arguments.has("cancel")) {
    tell_relay(relay.socket, {.command = "resume", .route = route});
    return 0;
  }
  tell_relay(relay.socket, {.command = "drain", .route = route, .timeout = timeout});
  std::fflush(stdout);
  if (arguments.has("wait")) route.empty() ? wait_for_drain(relay) : wait_for_route(relay, route);
  return 0;
}

}  // namespace

Command drain_command() {
  Command command{
      .name = "drain",
      .summary = "Refuse new sessions, and exit when the last one ends",
      .options = {{"--route", "NAME", "Drain only this route; the relay goes on"},
                  {"--timeout", "DURATION",
                   "End the sessions by then in any case (default: drain_timeout)"},
                  {"--wait", "", "Return only when the relay has stopped, or the route is empty"},
                  {"--cancel", "", "Take new sessions again"}},
      .footer =
          "While the whole relay drains, /readyz fails, so that a balancer sends newcomers "
          "elsewhere.",
      .run = run_drain};
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
