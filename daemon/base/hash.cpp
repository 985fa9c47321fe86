#include "base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace snaprelay {

uint64_t hash_bytes(Bytes bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace snaprelay
