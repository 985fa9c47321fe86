#include <fmt/format.h>

#include "cli/admin_client.hpp"
#include "cli/commands.hpp"

namespace snaprelay::cli {
namespace {

int run_impair(const Arguments& arguments) {
  config::Words words = arguments.list("settings");
  for (const std::string& word : arguments.words(config::impairment_flags())) words.push_back(word);
  if (arguments.has("off")) words.emplace_back("off");

  const std::string route = arguments.text("route");
  const RunningRelay relay = only_relay(relays_with_route(find_relays(arguments), route));
  if (words.empty()) {
    fmt::print("{}: {}\n", route, relay.routes.front().impairment);
  } else {
    tell_relay(relay.socket, {.command = "impair", .route = route, .words = words});
  }
  return 0;
}

}  // namespace

Command impair_command() {
  Command command{
      .name = "impair",
      .summary = "Change a running route's impairment",
      .options = {{"route", "ROUTE", "The route's name", true},
                  {"settings", "SETTING", "\"off\", or any option below as name=value", false,
                   true},
                  {"--off", "", "End the impairment"}},
      .footer =
          "The settings replace the route's impairment until the next reload or restart.\n"
          "Without any, the one in force is shown.\n\n"
          "  snaprelay impair arena --delay 40ms --jitter 10ms --loss 2%\n"
          "  snaprelay impair arena off",
      .run = run_impair};
  command.add(config::impairment_flags(), "Impairment");
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
