#include "metrics/process.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

namespace snaprelay::metrics {
namespace {

// Not from /proc/stat, which a sandbox may hide.
const std::time_t kStartTime = std::time(nullptr);

double count_descriptors() {
  // Since Linux 6.2 the folder's size is the count, which saves listing thousands of sockets.
  struct stat folder {};
  if (stat("/proc/self/fd", &folder) == 0 && folder.st_size > 0) {
    return static_cast<double>(folder.st_size);
  }
  std::error_code error;
  double count = 0;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    ++count;
  }
  return count > 0 ? count - 1 : 0;  // The listing holds one itself.
}

}  // namespace

ProcessUsage read_process_usage() {
  ProcessUsage usage;
  timespec cpu{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
  usage.cpu_seconds = static_cast<double>(cpu.tv_sec) + static_cast<double>(cpu.tv_nsec) / 1e9;

  std::ifstream("/proc/self/statm") >> usage.virtual_bytes >> usage.resident_bytes;
  const auto page_bytes = static_cast<double>(sysconf(_SC_PAGESIZE));
  usage.virtual_bytes *= page_bytes;
  usage.resident_bytes *= page_bytes;

  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  usage.max_descriptors = static_cast<double>(limit.rlim_cur);
  usage.open_descriptors = count_descriptors();
  usage.start_time_seconds = static_cast<double>(kStartTime);
  return usage;
}

}  // namespace snaprelay::metrics
