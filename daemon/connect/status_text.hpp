#pragma once

#include "connect/tunnel.hpp"

namespace snaprelay::connect {

/// What a player should know or do. A player has heard of no link, key or route.
const char* status_text(const Tunnel::Report& report);

}  // namespace snaprelay::connect
