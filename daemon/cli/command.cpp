#include "cli/command.hpp"

#include <sstream>

#include "config/input/units.hpp"

namespace snaprelay::cli {
namespace {

config::Error option_error(std::string_view name, const std::string& cause) {
  return {{"--" + std::string(name)}, cause};
}

template <typename Value>
std::optional<Value> within(std::optional<Value> value, Value min, Value max,
                            std::string_view name) {
  if (!value || (*value >= min && *value <= max)) return value;
  std::ostringstream cause;
  cause << *value << " is not between " << min << " and " << max;
  throw option_error(name, cause.str());
}

}  // namespace

const std::vector<std::string>& Arguments::list(std::string_view name) const {
  static const std::vector<std::string> none;
  const auto found = values_.find(name);
  return found == values_.end() ? none : found->second;
}

std::string Arguments::text(std::string_view name, std::string_view fallback) const {
  return has(name) ? list(name).back() : std::string(fallback);
}

std::optional<int64_t> Arguments::integer(std::string_view name, int64_t min, int64_t max) const {
  return within(parsed(name, config::parse_integer), min, max, name);
}

std::optional<double> Arguments::number(std::string_view name, double min, double max) const {
  return within(parsed(name, config::parse_number), min, max, name);
}

std::optional<Duration> Arguments::duration(std::string_view name) const {
  return parsed(name, config::parse_duration);
}

std::optional<double> Arguments::percentage(std::string_view name, double max) const {
  const std::optional<double> share = parsed(name, config::parse_percentage);
  if (share <= max) return share;
  std::ostringstream cause;
  cause << "must be at most " << 100 * max << "%";
  throw option_error(name, cause.str());
}

config::Words Arguments::words(std::span<const config::Flag> flags) const {
  config::Words words;
  for (const config::Flag& flag : flags) {
    for (const std::string& value : list(flag.name)) {
      words.push_back(std::string(flag.name) + "=" + value);
    }
  }
  return words;
}

void Command::add(std::span<const config::Flag> flags, std::string_view group) {
  for (const config::Flag& flag : flags) {
    options.push_back({.names = "--" + std::string(flag.name),
                       .value_name = std::string(flag.value_name),
                       .help = std::string(flag.help),
                       .many = flag.many,
                       .group = std::string(group)});
  }
}

}  // namespace snaprelay::cli
