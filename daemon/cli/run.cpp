#include "cli/commands.hpp"
#include "config/load.hpp"
#include "service/service.hpp"

namespace snaprelay::cli {
namespace {

config::Settings settings_to_run(const Arguments& arguments) {
  config::Words words;
  for (const config::FlagGroup& group : config::run_flags()) {
    for (std::string& word : arguments.words(group.flags)) words.push_back(std::move(word));
  }
  if (!arguments.has("config")) {
    if (!words.empty()) return config::settings_from_words(words, config::Unresolved::retry);
    throw std::runtime_error("give -c FILE, or --listen and --upstream for one route");
  }
  if (words.empty())
    return config::load_settings(arguments.text("config"), config::Unresolved::retry);
  throw std::runtime_error("--" + words[0].substr(0, words[0].find('=')) +
                           " cannot be combined with -c: put the setting in the file");
}

int run_routes(const Arguments& arguments) {
  service::serve(settings_to_run(arguments));
  return 0;
}

}  // namespace

Command run_command() {
  Command command{
      .name = "run",
      .summary = "Run the routes of a config file, or one route given by options",
      .options = {{"-c,--config", "FILE", "The config file"}},
      .footer =
          "SIGHUP reloads the file, SIGUSR1 drains, and SIGTERM stops with status 0.\n"
          "Example: snaprelay run --listen :7777 --upstream host:27960 --delay 40ms --loss 2%",
      .run = run_routes};
  for (const config::FlagGroup& group : config::run_flags()) command.add(group.flags, group.title);
  return command;
}

}  // namespace snaprelay::cli
