#pragma once

#include "config/settings.hpp"

// These read the files that the settings name and resolve their host names, so they block. They
// throw Error.
namespace snaprelay::config {

Settings load_settings(const std::string& path);

/// As if `text` were in the file at `path`.
Settings parse_settings(std::string_view text, const std::string& path);

/// Only `admin`, for the commands that talk to a running relay and may not read its keys.
Admin load_admin(const std::string& path);

}  // namespace snaprelay::config
