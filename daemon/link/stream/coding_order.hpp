#pragma once

#include <array>

#include "base/bytes.hpp"

namespace snaprelay::link {

/// Guesses which state a thread will code against next, so that it can be prefetched. A server
/// sends to its players in much the same order in every tick.
class CodingOrder {
 public:
  using Turn = uint16_t;

  /// A lane has coded a frame, and expects to code its next against this memory.
  Turn take_turn(Bytes next_reference) {
    last_ = (last_ + 1) % kTurns;
    expected_[last_] = next_reference;
    return last_;
  }

  /// What the lane that came after this turn expects. It may have been freed since.
  Bytes after(Turn turn) const { return expected_[(turn + 1) % kTurns]; }

 private:
  /// More frames than a core codes in a tick.
  static constexpr size_t kTurns = 1024;

  std::array<Bytes, kTurns> expected_;
  Turn last_ = 0;
};

}  // namespace snaprelay::link
