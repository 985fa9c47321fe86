#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#if defined(__SSE2__) && !defined(SNAPRELAY_PORTABLE_VECTORS)
#define SNAPRELAY_SSE2 1
#include <emmintrin.h>
#endif

// 16-byte vectors. Every x86-64 has SSE2; elsewhere the plain loops give the same bits.
namespace snaprelay::codec::records {

using Shorts = int16_t __attribute__((vector_size(16)));
using UnsignedShorts = uint16_t __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));

template <typename Value>
Value load_as(const void* at) {
  Value value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

inline Shorts splat(int value) { return Shorts{} + static_cast<int16_t>(value); }

inline Shorts wrapping_difference(Shorts a, Shorts b) {
  return Shorts(UnsignedShorts(a) - UnsignedShorts(b));
}

namespace portable {

inline int16_t saturate(int32_t value) {
  return static_cast<int16_t>(std::clamp(value, -32768, 32767));
}

template <typename Lane>
Shorts each_lane(Lane lane) {
  Shorts out{};
  for (int i = 0; i < 8; ++i) out[i] = saturate(lane(i));
  return out;
}

inline Shorts narrow(Ints low, Ints high) {
  return each_lane([&](int i) { return i < 4 ? low[i] : high[i - 4]; });
}
inline Shorts saturating_sum(Shorts a, Shorts b) {
  return each_lane([&](int i) { return a[i] + b[i]; });
}
inline Shorts high_product(Shorts a, Shorts b) {
  return each_lane([&](int i) { return (a[i] * b[i]) >> 16; });
}
inline Shorts lane_min(Shorts a, Shorts b) { return a < b ? a : b; }
inline Shorts lane_max(Shorts a, Shorts b) { return a < b ? b : a; }

/// Modulo 2^32.
inline int32_t dot(Shorts a, Shorts b) {
  uint32_t sum = 0;
  for (int i = 0; i < 8; ++i) sum += static_cast<uint32_t>(a[i] * b[i]);
  return static_cast<int32_t>(sum);
}

/// Bit i is set if byte i of the 16 is the same in both.
inline uint32_t equal_bytes(const void* a, const void* b) {
  uint32_t mask = 0;
  for (int i = 0; i < 16; ++i) {
    mask |= uint32_t{static_cast<const uint8_t*>(a)[i] == static_cast<const uint8_t*>(b)[i]} << i;
  }
  return mask;
}

/// Two bits for each lane in which a > b.
inline uint32_t greater_lanes(Shorts a, Shorts b) {
  uint32_t mask = 0;
  for (int i = 0; i < 8; ++i) mask |= (a[i] > b[i] ? 3U : 0U) << (2 * i);
  return mask;
}

inline bool same_64_bytes(const uint8_t* a, const uint8_t* b) { return std::memcmp(a, b, 64) == 0; }

}  // namespace portable

#ifdef SNAPRELAY_SSE2

inline Shorts narrow(Ints low, Ints high) {
  return Shorts(_mm_packs_epi32(__m128i(low), __m128i(high)));
}
inline Shorts saturating_sum(Shorts a, Shorts b) {
  return Shorts(_mm_adds_epi16(__m128i(a), __m128i(b)));
}
inline Shorts high_product(Shorts a, Shorts b) {
  return Shorts(_mm_mulhi_epi16(__m128i(a), __m128i(b)));
}
inline Shorts lane_min(Shorts a, Shorts b) { return Shorts(_mm_min_epi16(__m128i(a), __m128i(b))); }
inline Shorts lane_max(Shorts a, Shorts b) { return Shorts(_mm_max_epi16(__m128i(a), __m128i(b))); }

inline int32_t dot(Shorts a, Shorts b) {
  __m128i sums = _mm_madd_epi16(__m128i(a), __m128i(b));
  sums = _mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0x4e));
  return _mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0xb1)));
}

inline uint32_t equal_bytes(const void* a, const void* b) {
  return _mm_movemask_epi8(_mm_cmpeq_epi8(load_as<__m128i>(a), load_as<__m128i>(b)));
}

inline uint32_t greater_lanes(Shorts a, Shorts b) { return _mm_movemask_epi8(__m128i(a > b)); }

inline bool same_64_bytes(const uint8_t* a, const uint8_t* b) {
  const auto differs = [&](int at) { return load_as<Ints>(a + at) ^ load_as<Ints>(b + at); };
  const Ints any = differs(0) | differs(16) | differs(32) | differs(48);
  return _mm_movemask_epi8(__m128i(any == 0)) == 0xffff;
}

#else

using portable::dot, portable::equal_bytes, portable::greater_lanes, portable::high_product,
    portable::lane_max, portable::lane_min, portable::narrow, portable::same_64_bytes,
    portable::saturating_sum;

#endif

/// a * b / 2^17, rounded.
inline Shorts rounded_product(Shorts a, Shorts b) { return (high_product(a, b) + 1) >> 1; }

inline Shorts lane_clamp(Shorts value, int limit) {
  return lane_max(lane_min(value, splat(limit)), splat(-limit));
}

/// The first offset from `at` on at which the two differ, or `size`.
inline size_t next_difference(const uint8_t* a, const uint8_t* b, size_t at, size_t size) {
  while (at + 64 <= size && same_64_bytes(a + at, b + at)) at += 64;
  for (; at + 16 <= size; at += 16) {
    const uint32_t differing = equal_bytes(a + at, b + at) ^ 0xffff;
    if (differing != 0) return at + __builtin_ctz(differing);
  }
  while (at < size && a[at] == b[at]) ++at;
  return at;
}

/// How many bytes differ.
inline uint32_t count_differences(const uint8_t* a, const uint8_t* b, size_t size) {
  using Octets = int8_t __attribute__((vector_size(16)));
  uint32_t count = 0;
  size_t at = 0;
  while (at + 16 <= size) {
    Octets counts{};
    for (int run = 0; run < 127 && at + 16 <= size; ++run, at += 16) {
      counts -= load_as<Octets>(a + at) != load_as<Octets>(b + at);
    }
    count += dot((Shorts(counts) & 0xff) + (Shorts(counts) >> 8), splat(1));
  }
  for (; at < size; ++at) count += a[at] != b[at];
  return count;
}

}  // namespace snaprelay::codec::records
