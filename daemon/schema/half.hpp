#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
namespace snaprelay::schema {

/// Bits that, read as an int16, are ordered as the values are. It is its own inverse.
constexpr uint16_t order_half(uint16_t bits) { return bits < 0x8000 ? bits : bits ^ 0x7fff; }

inline double half_to_double(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) {
    size = fraction == 0 ? std::numeric_limits<double>::infinity()
                         : std::numeric_limits<double>::quiet_NaN();
  }
  return bits < 0x8000 ? size : -size;
}

/// The nearest finite half. The value must not be NaN.
inline uint16_t double_to_half(double value) {
  constexpr double kLargest = 65504;
  constexpr double kSmallestNormal = 0x1p-14;
  const double size = std::min(std::abs(value), kLargest);
  const int exponent = std::ilogb(std::max(size, kSmallestNormal));
  // The fraction's leading 1, and a carry out of it, add to the exponent.
  const auto bits = ((exponent + 14) << 10) + std::lround(std::ldexp(size, 10 - exponent));
  return static_cast<uint16_t>(std::signbit(value) ? bits | 0x8000 : bits);
}

}  // namespace snaprelay::schema
