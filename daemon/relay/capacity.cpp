#include "relay/capacity.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "log/log.hpp"
#include "net/dial.hpp"
#include "relay/cpu_quota.hpp"

namespace snaprelay::relay {
namespace {

/// A loop's epoll, eventfd, signal pipe and timerfd.
constexpr size_t kDescriptorsPerWorker = 5;

// The unit's system call filter forbids setrlimit, and LimitNOFILE= does the job there. Unlike
// INVOCATION_ID, this variable names the process, so a shell under systemd does not pass it on.
bool started_by_systemd() {
  const char* pid = std::getenv("SYSTEMD_EXEC_PID");
  return pid != nullptr && pid == std::to_string(getpid());
}

}  // namespace

size_t count_workers(const config::Settings& settings) {
  if (settings.workers != 0) return settings.workers;
  cpu_set_t cores;
  const long count = sched_getaffinity(0, sizeof cores, &cores) == 0
                         ? CPU_COUNT(&cores)
                         : sysconf(_SC_NPROCESSORS_ONLN);
  // More workers than the quota has cores would use it up early, and then all stall together.
  const double allowed = std::ceil(cpu_quota().value_or(config::kMaxWorkers));
  return std::clamp<long>(std::min(count, std::lround(allowed)), 1, config::kMaxWorkers);
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (started_by_systemd() || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  if (std::exchange(limit.rlim_cur, limit.rlim_max) < limit.rlim_max)
    setrlimit(RLIMIT_NOFILE, &limit);
}

void CapacityWarnings::check_buffer(const config::Route& route, size_t granted_bytes) {
  if (granted_bytes >= route.socket_buffer_bytes || std::exchange(of_buffers_, true)) return;
  log::warning(
      "the receive buffer is {0} KiB rather than {1} KiB, so bursts may be dropped; run: "
      "sysctl net.core.rmem_max={2} net.core.wmem_max={2}",
      granted_bytes >> 10, route.socket_buffer_bytes >> 10, route.socket_buffer_bytes);
}

void CapacityWarnings::check_descriptors(const std::vector<config::Route>& routes, size_t workers) {
  size_t sessions = 0;
  size_t ports = 0;
  for (const config::Route& route : routes) {
    sessions += route.max_sessions;
    ports += route.listen.port_count;
  }
  const size_t overhead = net::kSpareDescriptors + workers * (kDescriptorsPerWorker + ports);
  const auto limit = static_cast<size_t>(sysconf(_SC_OPEN_MAX));
  if (limit >= sessions + overhead || std::exchange(of_descriptors_, true)) return;
  log::warning(
      "the descriptor limit is {}, but max_sessions needs {}: newcomers will be refused sooner; "
      "raise the limit (ulimit -n, or LimitNOFILE= in the unit) or lower max_sessions",
      limit, sessions + overhead);
}

}  // namespace snaprelay::relay
