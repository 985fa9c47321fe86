#pragma once

#include "analyze/input.hpp"
#include "analyze/stall_guard.hpp"

namespace snaprelay::analyze {

struct TraceRecord {
  Buffer frame;
  uint32_t time_ms = 0;
  /// The newest frame that the client had ACKed is this many records back; 0 if there is none.
  uint32_t ack_distance = 0;
  /// What the game's own codec spent on the frame; 0 if unknown.
  uint32_t native_bits = 0;
};

/// Reads a `.trace`, the frames that a server sent to one client. Throws if it is not one.
class TraceReader {
 public:
  explicit TraceReader(Input input) : input_(std::move(input)) {}
  explicit TraceReader(const std::filesystem::path& path) : input_(path) {}

  /// False at the end. Reusing `record` avoids allocation.
  bool next(TraceRecord& record);

  /// The file ended inside a record.
  bool cut_short() const { return cut_short_ || input_.cut_short(); }
  const Input& input() const { return input_; }

 private:
  [[noreturn]] void reject(const std::string& cause) const;

  Input input_;
  uint64_t records_ = 0;
  StallGuard stall_guard_;
  bool cut_short_ = false;
};

/// The first `limit` records, in memory.
std::vector<TraceRecord> read_trace(const std::filesystem::path& path, size_t limit = SIZE_MAX);

}  // namespace snaprelay::analyze
