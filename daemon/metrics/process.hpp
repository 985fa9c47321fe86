#pragma once

namespace snaprelay::metrics {

/// What the kernel says about this process. A figure that cannot be read is 0.
struct ProcessUsage {
  double cpu_seconds = 0;
  double resident_bytes = 0;
  double virtual_bytes = 0;
  double open_descriptors = 0;
  double max_descriptors = 0;
  double start_time_seconds = 0;
};

ProcessUsage read_process_usage();

}  // namespace snaprelay::metrics
