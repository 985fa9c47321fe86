#pragma once

#include <cstddef>

namespace snaprelay {

/// Starts to fetch all of an object at once. A worker goes round more players than the cache
/// holds, and would otherwise wait for each line in turn.
template <typename Object>
void prefetch(const Object& object, size_t size_bytes = sizeof(Object)) {
  constexpr size_t kCacheLineBytes = 64;
  const char* first = reinterpret_cast<const char*>(&object);
  for (size_t at = 0; at < size_bytes; at += kCacheLineBytes) __builtin_prefetch(first + at, 1);
  // GCC drops the call to a function that only prefetches, unless it has an effect such as this.
  __asm__ volatile("");
}

}  // namespace snaprelay
