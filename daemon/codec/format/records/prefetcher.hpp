#pragma once

#include <array>

#include "base/bytes.hpp"

namespace snaprelay::codec::records {

/// Fetches memory into the cache bit by bit while a frame is coded. A worker goes round many
/// players, so the states that it copies are cold, and coding leaves the memory bus idle.
class Prefetcher {
 public:
  /// Neither is ever read, so either may have been freed.
  void start(Bytes first, Bytes second) { ranges_ = {first, second}; }

  void step() {
    if (ranges_[0].size() < kStepBytes) {
      ranges_ = {ranges_[1], Bytes()};
      return;
    }
#pragma GCC unroll 16
    for (size_t at = 0; at < kStepBytes; at += kLineBytes)
      __builtin_prefetch(ranges_[0].data() + at, 0, 2);
    ranges_[0] = ranges_[0].subspan(kStepBytes);
  }

 private:
  static constexpr size_t kLineBytes = 64;
  /// Fewer lines than a core can have on their way, so that a step does not wait.
  static constexpr size_t kStepBytes = 16 * kLineBytes;

  std::array<Bytes, 2> ranges_;
};

}  // namespace snaprelay::codec::records
