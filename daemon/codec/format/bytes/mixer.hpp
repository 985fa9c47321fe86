#pragma once

#include <array>
#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace snaprelay::codec::bytewise {

inline constexpr size_t kInputs = 8;
/// Logits, held in one vector register.
using Inputs = int16_t __attribute__((vector_size(2 * kInputs)));

/// The top 16 bits of each product.
inline Inputs multiply_high(Inputs inputs, int16_t factor) {
#ifdef __SSE2__
  return Inputs(_mm_mulhi_epi16(__m128i(inputs), _mm_set1_epi16(factor)));
#else
  for (size_t i = 0; i < kInputs; ++i) inputs[i] = static_cast<int16_t>(inputs[i] * factor >> 16);
  return inputs;
#endif
}

inline int dot_product(Inputs a, Inputs b) {
#ifdef __SSE2__
  using Sums = int32_t __attribute__((vector_size(16)));
  auto sums = Sums(_mm_madd_epi16(__m128i(a), __m128i(b)));
  sums += Sums(_mm_shuffle_epi32(__m128i(sums), 0x4e));
  return sums[0] + sums[1];
#else
  int sum = 0;
  for (size_t i = 0; i < kInputs; ++i) sum += a[i] * b[i];
  return sum;
#endif
}

inline Inputs wrapping_sum(Inputs a, Inputs b) {
  using Unsigned = uint16_t __attribute__((vector_size(2 * kInputs)));
  return Inputs(Unsigned(a) + Unsigned(b));
}

/// One set of a logistic mixer's weights, in 16384ths. They wrap, so every value is valid.
struct Weights {
  Inputs vector() const { return std::bit_cast<Inputs>(values); }
  void add(Inputs steps) {
    values = std::bit_cast<decltype(values)>(wrapping_sum(vector(), steps));
  }

  std::array<int16_t, kInputs> values = {2000, 2000, 2000, 2000, 2000, 2000, 2000, 2000};
};

}  // namespace snaprelay::codec::bytewise
