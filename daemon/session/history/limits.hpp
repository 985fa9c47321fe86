#pragma once

#include <cstddef>

#include "base/time.hpp"

namespace snaprelay::history {

/// How much of the past a relay holds, for all its sessions together.
struct Limits {
  Duration keep = std::chrono::minutes(30);
  size_t memory_bytes = 64 << 20;

  bool operator==(const Limits&) const = default;
};

}  // namespace snaprelay::history
