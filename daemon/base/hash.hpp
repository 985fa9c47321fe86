#pragma once

#include "base/bytes.hpp"

namespace snaprelay {

/// XXH3, 64 bits. Fast and the same everywhere, but no defence against someone who knows the seed.
uint64_t hash_bytes(Bytes bytes, uint64_t seed = 0);

/// SplitMix64's finaliser: every input bit reaches every output bit.
constexpr uint64_t mix_bits(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

}  // namespace snaprelay
