#pragma once

#include "link/repair/repair_receiver.hpp"
#include "link/repair/repair_sender.hpp"
#include "link/stream/frame_sender.hpp"
#include "link/transport/transport.hpp"

namespace snaprelay::link {

/// A stream's repair, both ways, and how its rows are put into packets: beside the next frame where
/// they fit, else alone.
class StreamRepair {
 public:
  StreamRepair(Transport& transport, Reporter& reporter)
      : receiver(transport.received), transport_(transport), reporter_(reporter) {}

  /// Writes a packet of the repair form with that piece of a frame and the rows that fit.
  void write_piece(const FrameHead& head, Bytes piece, Instant stamped, Late late, size_t mtu,
                   Instant now);

  /// When rows go in a packet of their own.
  Instant deadline() const;
  /// False if none were left to write.
  bool write_rows_alone(size_t mtu, Instant now);

  size_t memory_bytes() const {
    return sizeof(*this) + sender.memory_bytes() + receiver.memory_bytes() + frame_part_.capacity();
  }

  RepairSender sender;
  RepairReceiver receiver;

 private:
  void write_rows(size_t room_bytes, Instant now);
  bool is_crowded(PacketNumber carrier, Instant now) const;

  Transport& transport_;
  Reporter& reporter_;
  Buffer frame_part_;
  /// What the last frame left of its packet; the next is taken to leave the same.
  size_t room_beside_frame_ = 0;
  /// The next frame's packet will have no room for the rows that are owed.
  bool crowded_ = false;
};

}  // namespace snaprelay::link
