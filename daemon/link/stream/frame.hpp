#pragma once

#include "base/bytes.hpp"
#include "base/time.hpp"

namespace snaprelay::link {

/// What becomes of a frame that a newer one of its lane has overtaken.
enum class Late : uint8_t { deliver, drop };

struct Frame {
  Bytes bytes;
  /// When the peer's game sent it, on the peer's clock: only differences mean anything, and only
  /// within one Endpoint::generation(). Good to 125 us towards the client.
  Duration sent_at{};
  /// Grows in the order of sending, within one generation.
  uint64_t number = 0;
  uint8_t lane = 0;
  /// A newer frame of its lane came first.
  bool late = false;
  /// The network lost it, or the last piece of it, and repair gave it back.
  bool rebuilt = false;
  /// It had to wait for an earlier frame, which it is chained to.
  bool waited = false;
};

}  // namespace snaprelay::link
