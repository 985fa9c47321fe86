#include "relay/capacity.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "log/log.hpp"
#include "net/dial.hpp"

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
  return std::clamp<long>(count, 1, config::kMaxWorkers);
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (started_by_systemd() || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  if (std::exchange(limit.rlim_cur, limit.rlim_max) < limit.rlim_max)
    setrlimit(RLIMIT_NOFILE, &limit);
}

void check_descriptor_limit(const config::Settings& settings, size_t workers) {
  size_t sessions = 0;
  for (const config::Route& route : settings.routes) sessions += route.max_sessions;
  const size_t overhead =
      net::kSpareDescriptors + workers * (kDescriptorsPerWorker + settings.routes.size());
  const auto limit = static_cast<size_t>(sysconf(_SC_OPEN_MAX));
  if (limit >= sessions + overhead) return;
  log::warning(
      "the descriptor limit is {}, but max_sessions needs {}: newcomers will be refused sooner; "
      "raise the limit (ulimit -n, or LimitNOFILE= in the unit) or lower max_sessions",
      limit, sessions + overhead);
}

}  // namespace snaprelay::relay
