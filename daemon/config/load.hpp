#pragma once

#include <functional>

#include "config/input/files.hpp"
#include "config/settings.hpp"

// These read the files that the settings name and resolve their host names, so they block. They
// throw Error.
namespace snaprelay::config {

/// What becomes of a route's host name that does not resolve.
enum class Unresolved : uint8_t {
  refuse,
  /// It is left without addresses, and so is one whose answer is slow. The relay tries again.
  retry,
};

/// How loading reaches files and name servers. Tests put their own in.
struct Machine {
  std::function<std::string(const std::string& path, size_t limit_bytes)> read = read_file;
  std::function<std::vector<Ip>(const HostPort&)> look_up = resolve;
  std::function<std::vector<std::string>(const std::string& pattern)> glob = matching_files;
  Unresolved unresolved = Unresolved::refuse;
};

Settings load_settings(const std::string& path, Unresolved unresolved = Unresolved::refuse);

/// As if `text` were in the file at `path`.
Settings parse_settings(std::string_view text, const std::string& path,
                        const Machine& machine = {});

/// Only `admin`, for the commands that talk to a running relay and may not read its keys.
Admin load_admin(const std::string& path);

}  // namespace snaprelay::config
