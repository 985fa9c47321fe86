#include "analyze/trace.hpp"

#include <array>

namespace snaprelay::analyze {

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
  if (!stall_guard_.admit(record.time_ms, size_bytes)) input_.fail(StallGuard::kCause);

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
