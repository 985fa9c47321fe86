#include "relay/cpu_quota.hpp"

#include <fstream>
#include <sstream>
#include <string>

namespace snaprelay::relay {
namespace {

namespace fs = std::filesystem;

/// No quota is "max" in version 2 of cgroups, and -1 in version 1.
std::optional<double> quota_in(const fs::path& folder) {
  double quota_us = 0;
  double period_us = 0;
  if (std::ifstream limit(folder / "cpu.max"); limit) {
    limit >> quota_us >> period_us;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(folder / "cpu.cfs_period_us") >> period_us;
  }
  if (quota_us <= 0 || period_us <= 0) return std::nullopt;
  return quota_us / period_us;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> least;
  std::ifstream groups(root / "proc/self/cgroup");
  // Such as "0::/system.slice/snaprelay.service", or "4:cpu,cpuacct:/docker/1f2e".
  for (std::string line; std::getline(groups, line);) {
    std::istringstream fields(line);
    std::string number, controllers, group;
    std::getline(std::getline(std::getline(fields, number, ':'), controllers, ':'), group);
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // A container may have its own group mounted as the top, whatever its path is called.
    for (fs::path path = fs::path(group).relative_path();; path = path.parent_path()) {
      const std::optional<double> quota = quota_in(mount / path);
      if (quota && (!least || *quota < *least)) least = quota;
      if (path.empty()) break;
    }
  }
  return least;
}

}  // namespace snaprelay::relay
