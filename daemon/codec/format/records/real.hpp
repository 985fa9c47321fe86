#pragma once

#include "codec/format/records/numbers.hpp"

// Floating-point arithmetic on integers. It rounds as IEEE 754 does by default, whatever the
// processor and whatever mode a game has left it in.
namespace snaprelay::codec::records {

/// mantissa * 2^exponent. The mantissa is 0 or has its top bit set; its lowest bit also stands for
/// any bits that were lost below it.
struct Real {
  uint64_t mantissa = 0;
  int exponent = 0;
  bool negative = false;

  static constexpr Real of(uint64_t size, int exponent, bool negative) {
    if (size == 0) return {};
    const int spare = 63 - top_bit(size);
    return {size << spare, exponent - spare, negative};
  }
  static constexpr Real of(int64_t value, int exponent = 0) {
    return of(magnitude(value), exponent, value < 0);
  }
  /// 0 for all that is not a normal number.
  static constexpr Real of(FloatParts parts) {
    return of(parts.mantissa, parts.exponent, parts.negative);
  }

  /// 1 / divisor, rounded down.
  static constexpr Real reciprocal(uint32_t divisor) {
    const int shift = top_bit(2 * uint64_t{divisor} - 1);
    const uint64_t top = uint64_t{1} << (31 + shift);
    return {top / divisor << 32 | (top % divisor << 32) / divisor, -63 - shift, false};
  }

  constexpr bool is_zero() const { return mantissa == 0; }
  bool operator==(const Real&) const = default;
};

constexpr Real operator*(Real a, Real b) {
  const uint64_t a_low = a.mantissa & UINT32_MAX, a_high = a.mantissa >> 32;
  const uint64_t b_low = b.mantissa & UINT32_MAX, b_high = b.mantissa >> 32;
  const uint64_t first = a_high * b_low + (a_low * b_low >> 32);
  const uint64_t second = a_low * b_high + (first & UINT32_MAX);
  const uint64_t high = a_high * b_high + (first >> 32) + (second >> 32);
  return Real::of(high | (a.mantissa * b.mantissa != 0), a.exponent + b.exponent + 64,
                  a.negative != b.negative);
}

constexpr Real operator+(Real a, Real b) {
  if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
  const int exponent = std::max(a.exponent, b.exponent) + 2;
  const auto aligned = [&](Real value) {
    const int shift = std::min(exponent - value.exponent, 63);
    const auto size =
        static_cast<int64_t>(value.mantissa >> shift | ((value.mantissa & low_bits(shift)) != 0));
    return value.negative ? -size : size;
  };
  return Real::of(aligned(a) + aligned(b), exponent);
}

/// To the format's precision: to the nearest, and a tie to the even one.
constexpr Real rounded(FloatFormat format, Real value) {
  const int lost = 63 - format.fraction_bits;
  const uint64_t kept = value.mantissa >> lost;
  const bool goes_up = (value.mantissa & low_bits(lost)) + (kept & 1) > uint64_t{1} << (lost - 1);
  return Real::of(kept + goes_up, value.exponent + lost, value.negative);
}

/// Rounded. An exponent that the format cannot hold wraps around.
constexpr uint64_t bits_of(FloatFormat format, Real value) {
  value = rounded(format, value);
  return format.join(value.negative, value.mantissa, value.exponent);
}

/// In units of 2^unit, to the nearest. From 2^61 up it is too small.
constexpr int64_t nearest_fixed(Real value, int unit) {
  const int shift = unit - value.exponent;
  if (shift > 64) return 0;
  const auto size = static_cast<int64_t>(((value.mantissa >> std::max(shift - 1, 2)) + 1) >> 1);
  return value.negative ? -size : size;
}

/// The float `place` after `place += step` so many times.
constexpr uint64_t accumulate(FloatFormat format, uint64_t place, Real step, uint32_t times) {
  Real sum = Real::of(format.split(place));
  // While the exponent stays, every addition moves by the same number of last places, but for ties.
  const int last_place = sum.exponent + 63 - format.fraction_bits;
  const int below = last_place - step.exponent;
  if (!sum.is_zero() && below > 16 && below < 64 &&
      (step.mantissa & low_bits(below)) != uint64_t{1} << (below - 1)) {
    const uint64_t travel = magnitude(nearest_fixed(step, last_place)) * times;
    const uint64_t end = step.negative == sum.negative ? place + travel : place - travel;
    if ((end - 1) >> format.fraction_bits == place >> format.fraction_bits) return end;
  }
  for (; times > 0; --times) sum = rounded(format, sum + step);
  return bits_of(format, sum);
}

}  // namespace snaprelay::codec::records
