#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "codec/format/records/numbers.hpp"

#if defined(__SSE2__) && !defined(SNAPRELAY_PORTABLE_VECTORS)
#define SNAPRELAY_SSE2 1
#include <emmintrin.h>
#endif

// 16-byte vectors. Every x86-64 has SSE2; elsewhere the plain loops give the same bits.
namespace snaprelay::codec::records {

using Shorts = int16_t __attribute__((vector_size(16)));
using UnsignedShorts = uint16_t __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));
/// Signed in meaning, but they wrap around, so that no input can overflow them.
using Words = uint32_t __attribute__((vector_size(16)));

template <typename Value>
Value load_as(const void* at) {
  Value value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <typename Value>
void store_as(void* at, Value value) {
  std::memcpy(at, &value, sizeof value);
}

/// The named lanes of `a` and, counting on from its last, of `b`.
template <int... kLanes, typename Vector>
Vector shuffle(Vector a, Vector b) {
#ifdef __clang__
  constexpr int kCount = sizeof...(kLanes);
  return Vector{(kLanes < kCount ? a : b)[kLanes % kCount]...};
#else
  return __builtin_shuffle(a, b, Vector{kLanes...});
#endif
}

inline Shorts splat(int value) { return Shorts{} + static_cast<int16_t>(value); }

inline Shorts wrapping_difference(Shorts a, Shorts b) {
  return Shorts(UnsignedShorts(a) - UnsignedShorts(b));
}

inline Shorts wrapping_product(Shorts a, Shorts b) {
  return Shorts(UnsignedShorts(a) * UnsignedShorts(b));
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

/// Each two neighbouring products, added.
inline Words pair_products(Shorts a, Shorts b) {
  Words sums{};
  for (int i = 0; i < 8; ++i) sums[i / 2] += static_cast<uint32_t>(a[i] * b[i]);
  return sums;
}

/// log_of() the low 24 bits of each.
inline Ints logs_of(Words values) {
  Ints logs{};
  for (int i = 0; i < 4; ++i) logs[i] = log_of(values[i] & 0xffffff);
  return logs;
}

/// The inverse of log_of(), rounded down, for logarithms from 0 to 22 octaves.
inline Words powers_of(Ints logs) {
  Words powers{};
  for (int i = 0; i < 4; ++i) powers[i] = (256U + (logs[i] & 255)) << (logs[i] >> 8) >> 8;
  return powers;
}

/// Bit i is set if word i of the 4 differs.
inline uint32_t differing_words(const void* a, const void* b) {
  const Words apart = load_as<Words>(a) ^ load_as<Words>(b);
  uint32_t mask = 0;
  for (int i = 0; i < 4; ++i) mask |= uint32_t{apart[i] != 0} << i;
  return mask;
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

inline Words pair_products(Shorts a, Shorts b) {
  return Words(_mm_madd_epi16(__m128i(a), __m128i(b)));
}

/// A float holds 24 bits exactly, whatever the rounding mode.
inline Ints logs_of(Words values) {
  values &= 0xffffff;
  return (Ints(_mm_cvtepi32_ps(__m128i(Ints(values) - (values == 0)))) >> 15) - 127 * kOctave;
}

inline Words powers_of(Ints logs) {
  return Words(_mm_cvttps_epi32(__m128((logs + 127 * kOctave) << 15)));
}

inline uint32_t differing_words(const void* a, const void* b) {
  return _mm_movemask_ps(__m128(load_as<Ints>(a) == load_as<Ints>(b))) ^ 15;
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

using portable::differing_words, portable::logs_of, portable::pair_products, portable::powers_of,
    portable::equal_bytes, portable::greater_lanes, portable::high_product, portable::lane_max,
    portable::lane_min, portable::narrow, portable::same_64_bytes, portable::saturating_sum;

#endif

inline int32_t sum_of(Words words) {
  words += shuffle<2, 3, 0, 1>(words, words);
  return static_cast<int32_t>((words + shuffle<1, 0, 3, 2>(words, words))[0]);
}

inline int32_t dot(Shorts a, Shorts b) { return sum_of(pair_products(a, b)); }

/// The sum of each one's lanes.
inline Words sums_of(Words a, Words b, Words c, Words d) {
  const auto fold = [](Words x, Words y) {
    return shuffle<0, 4, 1, 5>(x, y) + shuffle<2, 6, 3, 7>(x, y);
  };
  return fold(fold(a, c), fold(b, d));
}

inline Words shift_down(Words words, int count) { return Words(Ints(words) >> count); }

inline Words sizes_of(Words words) {
  const Words sign = shift_down(words, 31);
  return (words ^ sign) - sign;
}

/// a[0], b[0], a[1], b[1] and so on, saturating.
inline Shorts interleave(Words a, Words b) {
  return narrow(Ints(shuffle<0, 4, 1, 5>(a, b)), Ints(shuffle<2, 6, 3, 7>(a, b)));
}

/// a * b / 2^17, rounded.
inline Shorts rounded_product(Shorts a, Shorts b) { return (high_product(a, b) + 1) >> 1; }

/// Eight weights as a state holds them, at any address.
using Weights = std::array<int16_t, 8>;

inline void nudge(Weights& weights, Shorts inputs, Shorts pulls) {
  const Shorts moved = saturating_sum(load_as<Shorts>(&weights), rounded_product(inputs, pulls));
  std::memcpy(&weights, &moved, sizeof moved);
}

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
