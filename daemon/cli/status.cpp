#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/admin_client.hpp"
#include "cli/commands.hpp"
#include "cli/routes_view.hpp"

namespace snaprelay::cli {
namespace {

int run_status(const Arguments& arguments) {
  nlohmann::json relays = nlohmann::json::array();
  for (const RunningRelay& relay : find_relays_for_route(arguments)) {
    relays.push_back(relay_entry(ask_relay(relay.socket, {.command = "status"}), relay, arguments));
  }
  if (arguments.has("json")) {
    print_json({{"version", service::kAdminVersion}, {"relays", relays}});
    return 0;
  }
  std::vector<std::string> lines;
  for (const nlohmann::json& relay : relays) {
    if (!lines.empty()) lines.emplace_back();
    append_route_table(lines, relay);
  }
  for (const std::string& line : lines) fmt::print("{}\n", line);
  return 0;
}

}  // namespace

Command status_command() {
  Command command{
      .name = "status",
      .summary = "Show the routes of running relays",
      .options = {{"--json", "", "Print one line of JSON"}, {"--route", "NAME", "Only this route"}},
      .footer =
          "KEYS counts the sessions on each key, named by its public key's first eight digits.",
      .run = run_status};
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
