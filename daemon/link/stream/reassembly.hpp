#pragma once

#include <bitset>

#include "link/stream/frame_wire.hpp"
#include "link/stream/workspace.hpp"

namespace snaprelay::link {

/// Collects fragments. It holds only the bytes that came, whatever size a fragment claims.
class Reassembly {
 public:
  enum class Outcome : uint8_t { malformed, repeated, partial, complete };

  Reassembly(size_t limit_bytes, Workspace& workspace)
      : limit_bytes_(limit_bytes), workspace_(workspace) {}

  /// On `complete` the frame's payload is in `payload`, and the frame is forgotten.
  Outcome add(const FrameHead& head, Bytes piece, Instant now, Buffer& payload);
  /// Gives up on one frame, if one is stale or the limit is exceeded, and returns its id.
  FrameId evict(Instant now);

  size_t memory_bytes() const { return total_bytes_; }

 private:
  struct Partial {
    FrameHead head;
    Instant touched_at;
    std::bitset<kMaxFragments> have;
    size_t payload_bytes = 0;
    /// Each piece's index and sized bytes, in order of arrival.
    Buffer pieces;
  };

  static void join(const Partial& partial, Buffer& payload);
  void erase(std::vector<Partial>::iterator partial);

  size_t limit_bytes_;
  Workspace& workspace_;
  std::vector<Partial> partials_;
  size_t total_bytes_ = 0;
};

}  // namespace snaprelay::link
