#pragma once

#include <cstring>
#include <optional>

#include "codec/format/bytes/memory.hpp"

namespace snaprelay::codec::bytewise {

/// How many bytes agree at the start of `a` and `b`, up to `limit`.
inline size_t common_length(const uint8_t* a, const uint8_t* b, size_t limit) {
  size_t length = 0;
  while (length + 8 <= limit && std::memcmp(a + length, b + length, 8) == 0) length += 8;
  while (length < limit && a[length] == b[length]) ++length;
  return length;
}

/// What the byte codec asks its encoder. The answers are written in the payload. A lag is how far
/// back in the window a byte's source lies.
class Search {
 public:
  virtual ~Search() = default;

  /// The window already holds the frame.
  virtual void start(const Memory& memory) = 0;

  /// A lag to jump to at `at`, if any. `cheap_lags` are those that cost few bits to name.
  virtual std::optional<size_t> better_lag(size_t at, size_t lag,
                                           std::array<size_t, 2> cheap_lags) = 0;

  /// Whether to give up a payload of this size that has saved nothing so far.
  virtual bool is_hopeless(size_t payload_bytes) const = 0;
};

}  // namespace snaprelay::codec::bytewise
