#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "cli/command.hpp"

namespace snaprelay::cli {
namespace {

constexpr int kUsageStatus = 2;

std::string last_name(const Option& option) {
  const std::string name = option.names.substr(option.names.rfind(',') + 1);
  return name.substr(name.find_first_not_of('-'));
}

void declare(CLI::App& app, const Option& option) {
  if (option.value_name.empty()) {
    app.add_flag(option.names)->description(option.help)->disable_flag_override();
    return;
  }
  CLI::Option* added = app.add_option(option.names)->description(option.help);
  added->type_name(option.value_name)->required(option.required);
  if (!option.group.empty()) added->group(option.group);
  if (!option.many) return;
  added->take_all();
  if (added->get_positional()) added->expected(1, -1)->allow_extra_args();
}

Arguments collect(const CLI::App& app, const Command& command) {
  Arguments::Values values;
  for (const Option& option : command.options) {
    values[last_name(option)] =
        app.get_option(option.names.substr(0, option.names.find(',')))->results();
  }
  return Arguments(std::move(values));
}

/// What is wrong with a word that nothing took.
std::string explain_extra(const std::string& word, const std::vector<Command>& commands,
                          const Command* chosen) {
  std::vector<std::string> known;
  if (chosen == nullptr) {
    for (const Command& command : commands) known.push_back(command.name);
  } else if (word.starts_with('-')) {
    for (const Option& option : chosen->options) {
      if (option.names.starts_with('-')) known.push_back("--" + last_name(option));
    }
  } else {
    const bool is_config = word.ends_with(".yaml") || word.ends_with(".yml");
    const bool takes_config = std::any_of(chosen->options.begin(), chosen->options.end(),
                                          [](const Option& o) { return last_name(o) == "config"; });
    return "unexpected argument " + quote(word) +
           (is_config && takes_config ? "; write -c " + word : "");
  }
  return (chosen == nullptr ? "unknown command " : "unknown option ") + quote(word) +
         config::suggest(word.substr(0, word.find('=')), {known.begin(), known.end()});
}

int run_command(const Command& command, const Arguments& arguments) {
  try {
    return command.run(arguments);
  } catch (const config::Error& error) {
    // It starts with its place, which editors and scripts look for at the start of the line.
    std::cerr << printable(error.what()) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "snaprelay: " << printable(error.what()) << '\n';
  }
  return 1;
}

}  // namespace

int dispatch(const std::vector<Command>& commands, int argc, char** argv) {
  CLI::App app("A UDP relay for games: it shrinks, impairs and measures their traffic.",
               "snaprelay");
  app.set_version_flag("-V,--version", "snaprelay " SNAPRELAY_VERSION);
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->footer(command.footer);
    for (const Option& option : command.options) declare(*subcommand, option);
  }
  app.footer("Run `snaprelay SUBCOMMAND --help` for a subcommand's options.");

  std::string fault;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    fault = error.what();
  }
  const Command* chosen = nullptr;
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) chosen = &command;
  }
  if (!fault.empty()) {
    const std::vector<std::string> extras = app.remaining(true);
    if (!extras.empty()) fault = explain_extra(extras.front(), commands, chosen);
    if (argc > 2 && argv[1][0] == '-') {
      fault = "the command comes before its options, as in `snaprelay run -c FILE`";
    }
    std::cerr << "snaprelay: " << printable(fault) << "\nSee `snaprelay "
              << (chosen != nullptr ? chosen->name + " " : "") << "--help`.\n";
    return kUsageStatus;
  }
  if (chosen == nullptr) {
    std::cerr << app.help();
    return kUsageStatus;
  }
  return run_command(*chosen, collect(*app.get_subcommand(chosen->name), *chosen));
}

}  // namespace snaprelay::cli
