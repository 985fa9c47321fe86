#include <csignal>
#include <system_error>

#include "cli/admin_client.hpp"
#include "cli/commands.hpp"
#include "config/load.hpp"

namespace snaprelay::cli {
namespace {

int run_reload(const Arguments& arguments) {
  std::vector<RunningRelay> relays;
  try {
    relays = find_relays(arguments);
  } catch (const NoRelay&) {
    if (!arguments.has("pid") || !arguments.has("config")) throw;
    // A signal brings no answer, so find out here what the relay will make of the file.
    if (kill(static_cast<pid_t>(arguments.integer("pid", 1, INT32_MAX).value_or(0)), SIGHUP) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot signal the relay");
    }
    config::load_settings(arguments.text("config"), config::Unresolved::retry);
    return 0;
  }
  tell_relay(only_relay(relays).socket, {.command = "reload"});
  return 0;
}

}  // namespace

Command reload_command() {
  Command command{.name = "reload",
                  .summary = "Make a running relay read its file again, and say how that went",
                  .footer =
                      "Given both --pid and --config, a relay without an admin socket is sent\n"
                      "SIGHUP, and the file is checked here.",
                  .run = run_reload};
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
