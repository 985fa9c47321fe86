#pragma once

#include <optional>

#include "codec/bytes/memory.hpp"

namespace snaprelay::codec::bytewise {

/// How many bytes agree at the start of `a` and `b`, up to `limit`.
size_t common_length(const uint8_t* a, const uint8_t* b, size_t limit);

/// The encoder's search for content that has moved. Its choices are written in the payload, so it
/// can change without changing the format. A lag is how far back in the window the source lies.
class Aligner {
 public:
  /// The window must already hold the frame.
  void start(const Memory& memory);

  /// A lag that predicts the bytes from `at` clearly better than `lag` does. `cheap_lags` are
  /// those that cost few bits to name.
  std::optional<size_t> better_lag(size_t at, size_t lag, std::array<size_t, 2> cheap_lags);

 private:
  uint32_t slot_of(size_t at) const;
  void index_up_to(size_t end);
  int agreement(size_t at, size_t lag) const;

  const Memory* memory_ = nullptr;
  /// Chains of the places where each four bytes occur, built on first need.
  std::vector<uint32_t> newest_;
  std::vector<uint32_t> older_;
  int slot_bits_ = 0;
  size_t indexed_ = 0;
  size_t searches_ = 0;
};

}  // namespace snaprelay::codec::bytewise
