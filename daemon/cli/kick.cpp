#include "cli/admin_client.hpp"
#include "cli/commands.hpp"

namespace snaprelay::cli {
namespace {

int run_kick(const Arguments& arguments) {
  const service::AdminRequest request{
      .command = "kick", .words = arguments.list("who"), .timeout = arguments.duration("for")};
  for (const RunningRelay& relay : find_relays(arguments)) tell_relay(relay.socket, request);
  return 0;
}

}  // namespace

Command kick_command() {
  Command command{
      .name = "kick",
      .summary = "End a player's sessions, and refuse them for a while",
      .options = {{"who", "WHO",
                   "A player id, or a client's or source address with or without its port", true},
                  {"--for", "DURATION",
                   "How long to refuse them (default: 60s); 0 lifts a refusal"}},
      .footer =
          "It reaches every relay that it finds. An address with a port refuses only that port.",
      .run = run_kick};
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
