#pragma once

#include "config/load.hpp"

// Settings given on the command line. They pass the same checks as those in a file.
namespace snaprelay::config {

struct Flag {
  /// Without the dashes.
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
  /// It may be repeated, to give a list.
  bool many = false;
};

/// Each is "name=value", such as "delay=40ms".
using Words = std::vector<std::string>;

struct FlagGroup {
  std::string_view title;
  std::span<const Flag> flags;
};

/// All that describe one route and the relay that runs it, as --help lists them.
std::span<const FlagGroup> run_flags();
/// --preset, --delay, --jitter, --loss and the like.
std::span<const Flag> impairment_flags();

/// One route, from words of run_flags(). Blocks and throws as load_settings() does.
Settings settings_from_words(const Words& words, Unresolved unresolved = Unresolved::refuse);

/// From words of impairment_flags(). The single word "off" gives none. No I/O; throws Error.
Impairment impairment_from_words(const Words& words);

}  // namespace snaprelay::config
