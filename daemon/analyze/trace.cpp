#include "analyze/trace.hpp"

#include <array>

namespace snaprelay::analyze {
namespace {

/// A file of zeros reads as empty records for ever.
constexpr uint64_t kMaxEmptyRun = 1000;

}  // namespace

bool TraceReader::next(TraceRecord& record) {
  std::array<uint8_t, 16> header{};
  const size_t header_bytes = input_.read(header);
  if (header_bytes < header.size()) {
    cut_short_ = cut_short_ || header_bytes > 0;
    return false;
  }
  Reader in(header);
  const uint32_t size_bytes = in.u32();
  record.time_ms = in.u32();
  record.ack_distance = in.u32();
  record.native_bits = in.u32();
  if (size_bytes > kMaxFrameBytes) {
    reject("claims " + std::to_string(size_bytes) + " bytes, and a datagram holds at most " +
           std::to_string(kMaxFrameBytes));
  }
  empty_run_ = size_bytes == 0 && record.time_ms == last_time_ms_ ? empty_run_ + 1 : 0;
  if (empty_run_ > kMaxEmptyRun) reject("ends a long run of empty records that have the same time");
  last_time_ms_ = record.time_ms;

  record.frame.resize(size_bytes);
  if (input_.read(record.frame) < size_bytes) {
    cut_short_ = true;
    return false;
  }
  ++records_;
  return true;
}

void TraceReader::reject(const std::string& cause) const {
  if (records_ == 0) {
    input_.fail("not a pcap, pcapng or .trace file (plain, zstd or gzip): as a trace, record 0 " +
                cause);
  }
  input_.fail("record " + std::to_string(records_) + " " + cause);
}

std::vector<TraceRecord> read_trace(const std::filesystem::path& path, size_t limit) {
  std::vector<TraceRecord> records;
  TraceReader reader(path);
  for (TraceRecord record; records.size() < limit && reader.next(record);)
    records.push_back(record);
  return records;
}

}  // namespace snaprelay::analyze
