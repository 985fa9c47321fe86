#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "config/flags.hpp"
#include "config/input/error.hpp"

// How a subcommand declares itself. Only parser.cpp sees CLI11, which is slow to compile.
namespace snaprelay::cli {

struct Option {
  /// "-c,--config" or "--json"; without dashes, as in "file", a positional argument.
  std::string names;
  /// Such as "FILE". Empty for a switch.
  std::string value_name;
  std::string help;
  bool required = false;
  /// It may be given more than once.
  bool many = false;
  /// The heading that --help lists it under; empty for "Options".
  std::string group;
};

/// What the user gave. Look an option up by its last name without dashes: "config", "file".
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  explicit Arguments(Values values) : values_(std::move(values)) {}

  bool has(std::string_view name) const { return !list(name).empty(); }
  const std::vector<std::string>& list(std::string_view name) const;
  std::string text(std::string_view name, std::string_view fallback = "") const;
  /// These throw an error that names the option.
  template <typename Value>
  std::optional<Value> parsed(std::string_view name, Value (*parse)(std::string_view)) const {
    if (!has(name)) return std::nullopt;
    try {
      return parse(text(name));
    } catch (const std::invalid_argument& fault) {
      throw config::Error({"--" + std::string(name)}, fault.what());
    }
  }
  std::optional<int64_t> integer(std::string_view name, int64_t min, int64_t max) const;
  std::optional<double> number(std::string_view name, double min, double max) const;
  std::optional<Duration> duration(std::string_view name) const;
  /// From 0 to `max`, such as 0.02 for "2%".
  std::optional<double> percentage(std::string_view name, double max) const;
  /// Those of `flags` that were given, as "name=value".
  config::Words words(std::span<const config::Flag> flags) const;

 private:
  Values values_;
};

struct Command {
  std::string name;
  /// One line.
  std::string summary;
  std::vector<Option> options;
  /// Shown under the options in --help.
  std::string footer;
  /// Returns the exit status. What it throws is printed once, and the status is then 1.
  std::function<int(const Arguments&)> run;

  /// Adds an option for each flag.
  void add(std::span<const config::Flag> flags, std::string_view group = "");
};

/// Parses the command line and runs the subcommand that it names. Bad usage gives status 2.
int dispatch(const std::vector<Command>& commands, int argc, char** argv);

}  // namespace snaprelay::cli
