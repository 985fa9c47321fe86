#pragma once

#include <vector>

#include "base/token_bucket.hpp"
#include "link/repair/row_solver.hpp"
#include "link/repair/source_log.hpp"
#include "link/transport/received_packets.hpp"

namespace snaprelay::link {

/// Rebuilds the sources of lost packets from the rows and sources that came.
class RepairReceiver {
 public:
  explicit RepairReceiver(const ReceivedPackets& packets);

  /// Reads a packet's rows, and returns the bytes that they took.
  size_t read_rows(Reader& in, PacketNumber carrier, Duration carrier_sent_at, Instant now);
  /// `frame_part` is the packet's body from its contents byte on. False if it was rebuilt already.
  bool add_source(PacketNumber number, uint64_t stamp, Bytes frame_part, Instant now);

  /// The sources that the calls since the last one have made whole, by rising number.
  std::vector<RowSolver::Missing> rebuild(Instant now);

  size_t memory_bytes() const { return sources_.memory_bytes() + solver_.memory_bytes(); }

 private:
  void add_row(const Row& row, size_t index, PacketNumber carrier, Duration carrier_sent_at,
               Instant now);

  const ReceivedPackets& packets_;
  SourceLog sources_;
  RowSolver solver_;
  TokenBucket work_;
  Buffer source_;
  bool has_news_ = false;
};

}  // namespace snaprelay::link
