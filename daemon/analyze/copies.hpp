#pragma once

#include <deque>
#include <unordered_map>

#include "base/time.hpp"

namespace snaprelay::analyze {

/// Finds the packets that a capture logged more than once: on each interface that they crossed, or
/// at each layer of one, as pktmon does. Left in, a copy of the frame before flatters every codec.
class CopyFilter {
 public:
  struct Sighting {
    /// A hash of the addresses, the IP id and the bytes.
    uint64_t content = 0;
    uint64_t interface = 0;
    Instant time;
    /// The sender numbered it, so that a datagram sent twice would differ.
    bool has_id = false;
  };

  /// With `all_repeats`, a quick repeat is a copy even on one interface and without an id.
  explicit CopyFilter(bool all_repeats = false) : all_repeats_(all_repeats) {}

  bool is_copy(const Sighting& sighting);
  /// A game may send some datagrams twice on purpose, but not nearly all that there are.
  bool needs_all_repeats() const;

 private:
  struct First {
    Sighting sighting;
    uint64_t serial = 0;
    bool repeated = false;
  };

  bool all_repeats_;
  std::unordered_map<uint64_t, First> firsts_;
  /// Their contents, the oldest first.
  std::deque<uint64_t> order_;
  uint64_t serial_ = 0;
  /// Of the packets without an id.
  uint64_t distinct_ = 0;
  uint64_t repeated_ = 0;
};

}  // namespace snaprelay::analyze
