#pragma once

#include "log/record.hpp"

// How an entry leaves the process. Only the log's own thread calls this.
namespace snaprelay::log {

struct Entry {
  std::chrono::system_clock::time_point time;
  Level level;
  std::string message;
  std::vector<Field> fields;
};

/// Blocks for as long as the reader does.
void output(const Entry& entry, Format format);

}  // namespace snaprelay::log
