#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

// Integer helpers, and IEEE floats taken apart with integer arithmetic.
namespace snaprelay::codec::records {

/// Logarithms are to base 2, in this many steps to the octave.
inline constexpr int kOctave = 256;
/// Changes and their predictions saturate here, so that sums of a few fit 32 bits.
inline constexpr int32_t kMaxChange = 1 << 26;
/// Fixed-point values saturate here, so that sums of a few fit 64 bits.
inline constexpr int64_t kMaxFixed = int64_t{1} << 60;

constexpr int bit_length(uint64_t value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }
/// The position of the highest bit of a value that is not 0.
constexpr int top_bit(uint64_t value) { return 63 ^ __builtin_clzll(value); }
constexpr uint64_t low_bits(int count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

constexpr uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

/// Piecewise linear; 0 counts as 1.
constexpr int log_of(uint32_t value) {
  const int top = top_bit(value | 1);
  return (top - 1) * kOctave + static_cast<int>((uint64_t{value | (value == 0)} << 8) >> top);
}

constexpr int64_t sign_extend(uint64_t bits, int width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

/// 0, 1, -1, 2, -2, ... become 0, 1, 2, 3, 4, ...
constexpr uint64_t fold_sign(uint64_t value) {
  const uint64_t negated = 0 - value;
  return (negated << 1) ^ static_cast<uint64_t>(static_cast<int64_t>(negated) >> 63);
}
constexpr uint64_t unfold_sign(uint64_t folded) { return 0 - ((folded >> 1) ^ (0 - (folded & 1))); }

constexpr int32_t limit_change(int64_t value) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, -kMaxChange, kMaxChange));
}

/// value * 2^shift, rounded down, saturating at kMaxFixed.
constexpr int64_t scale_by(int64_t value, int shift) {
  if (shift <= 0) return std::clamp(value >> std::min(-shift, 63), -kMaxFixed, kMaxFixed);
  shift = std::min(shift, 60);
  return std::clamp(value, -(kMaxFixed >> shift), kMaxFixed >> shift) * (int64_t{1} << shift);
}

/// Rounded down. A double's root of so small a number is never rounded up to a whole one.
inline int32_t square_root(int32_t value) {
  return static_cast<int32_t>(std::sqrt(static_cast<double>(static_cast<uint32_t>(value))));
}

inline constexpr int kMantissaTop = 59;

/// A float's value is mantissa * 2^exponent, and the mantissa's highest bit is kMantissaTop.
struct FloatParts {
  uint64_t mantissa = 0;
  int exponent = 0;
  bool negative = false;
  /// Not zero, subnormal, infinite or NaN. The mantissa of all those is 0.
  bool normal = false;
};

struct FloatFormat {
  int fraction_bits;
  int exponent_bits;

  constexpr int top_exponent() const { return (1 << exponent_bits) - 1; }
  constexpr int bias() const { return top_exponent() / 2 + fraction_bits; }

  constexpr FloatParts split(uint64_t bits) const {
    const int biased = static_cast<int>(bits >> fraction_bits) & top_exponent();
    const uint64_t one = uint64_t{1} << fraction_bits;
    const bool normal = biased != 0 && biased != top_exponent();
    const int spare = kMantissaTop - fraction_bits;
    return {normal ? ((bits & (one - 1)) | one) << spare : 0, biased - bias() - spare,
            (bits >> (fraction_bits + exponent_bits) & 1) != 0, normal};
  }

  /// The float size * 2^exponent, with excess bits dropped; +0 if `size` is 0.
  constexpr uint64_t join(bool negative, uint64_t size, int exponent) const {
    if (size == 0) return 0;
    const int excess = top_bit(size) - fraction_bits;
    const uint64_t mantissa = size << (63 - top_bit(size)) >> (63 - fraction_bits);
    const auto biased = static_cast<uint64_t>((exponent + excess + bias()) & top_exponent());
    return (uint64_t{negative} << exponent_bits | biased) << fraction_bits |
           (mantissa & ((uint64_t{1} << fraction_bits) - 1));
  }
};

inline constexpr FloatFormat kFloat32{23, 8};
inline constexpr FloatFormat kFloat64{52, 11};

/// The value in units of 2^unit, rounded towards zero. From kMaxFixed / 2 up it is too small.
constexpr int64_t to_fixed(const FloatParts& parts, int unit) {
  const auto size =
      static_cast<int64_t>(parts.mantissa >> std::clamp(unit - parts.exponent, 0, 63));
  return parts.negative ? -size : size;
}

/// The exponent of a normal float's lowest set bit.
constexpr int lowest_exponent(const FloatParts& parts) {
  return parts.exponent + __builtin_ctzll(parts.mantissa);
}

/// Whether a word of 32 or 64 bits is likelier a float than an integer: its size is 2^-24 to 2^24.
constexpr bool looks_like_float(uint64_t bits, int width) {
  return width == 32 ? ((bits >> 23) & 0xff) - 103 < 48 : ((bits >> 52) & 0x7ff) - 999 < 48;
}

constexpr int32_t size_of(int32_t change) { return change < 0 ? -change : change; }

}  // namespace snaprelay::codec::records
