#pragma once

#include "config/settings.hpp"

namespace snaprelay::service {

/// Runs the routes, with metrics, the admin socket, signals and systemd, until SIGTERM, SIGINT or
/// the end of a drain. A reload reads `settings.path` again. Throws if it cannot start.
void serve(config::Settings settings);

}  // namespace snaprelay::service
