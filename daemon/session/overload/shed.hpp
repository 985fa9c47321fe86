#pragma once

#include <cstddef>

#include "base/time.hpp"

namespace snaprelay::session {

/// One of the server's datagrams that was left out.
struct Shed {
  size_t size_bytes;
  Instant arrived_at;
};

}  // namespace snaprelay::session
