#pragma once

#include "config/settings.hpp"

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

/// --listen, --upstream, --mode and the like.
std::span<const Flag> route_flags();
/// --preset, --delay, --jitter, --loss and the like.
std::span<const Flag> impairment_flags();

/// One route, from words of both tables. Blocks and throws as load_settings() does.
Settings settings_from_words(const Words& words);

/// From words of impairment_flags(). The single word "off" gives none. No I/O; throws Error.
Impairment impairment_from_words(const Words& words);

}  // namespace snaprelay::config
