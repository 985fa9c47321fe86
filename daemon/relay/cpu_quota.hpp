#pragma once

#include <filesystem>
#include <optional>

namespace snaprelay::relay {

/// How many cores' worth of time this process's cgroup, and those above it, allow; nothing if none
/// has a quota. `root` is where proc/ and sys/ are.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace snaprelay::relay
