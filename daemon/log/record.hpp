#pragma once

#include <chrono>
#include <string>
#include <variant>
#include <vector>

#include "log/log.hpp"

namespace snaprelay::log {

struct Field {
  /// In lower case, and a literal: it is read later, on another thread.
  const char* name;
  /// The first is for what does not apply: null in JSON, and left out of the journal.
  std::variant<std::monostate, std::string, uint64_t, double> value;
};

/// A line that programs read too. Its fields are members of a JSON line, and SNAPRELAY_NAME fields
/// in the journal; a text log has only the message. Records wait in a queue of their own, which
/// holds those of a whole relay's sessions ending at once.
void record(Level level, std::string message, std::vector<Field> fields);

/// As in the log: "2026-01-31T20:15:04.120Z".
std::string timestamp(std::chrono::system_clock::time_point time);

}  // namespace snaprelay::log
