// Writers choose a number's type by its value, so one column must hold it in whichever it came.
// Floats are converted only where that is exact in every rounding and flush-to-zero mode.
#include <bit>
#include <cmath>
#include <limits>

#include "schema/msgpack.hpp"

namespace snaprelay::schema::msgpack {
namespace {

/// Every integer below this is a double.
constexpr double kWholeLimit = 0x1p53;

/// Nothing for what is subnormal, infinite or not a number.
std::optional<double> ordinary_value(uint64_t bits, unsigned width) {
  const unsigned fraction_bits = width == 32 ? 23 : 52;
  const uint64_t size = bits & (~uint64_t{0} >> (65 - width));
  const uint64_t exponent = size >> fraction_bits;
  if ((exponent == 0 && size != 0) || exponent == (width == 32 ? 0xffU : 0x7ffU))
    return std::nullopt;
  return width == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                     : std::bit_cast<double>(bits);
}

/// Rounded; nothing if it is too large or small for that width.
std::optional<uint64_t> float_bits(double value, unsigned width) {
  if (width == 64) return std::bit_cast<uint64_t>(value);
  using Limits = std::numeric_limits<float>;
  const double size = std::abs(value);
  if (size > Limits::max() || (size != 0 && size < Limits::min())) return std::nullopt;
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

Encoded encode_integer(unsigned form, uint64_t value, bool negative) {
  if (form == kAsBoolean) return {static_cast<uint8_t>(kFalse + (value != 0 ? 1 : 0)), 0, 0};
  if (form >= kFixedWidth && form < kAsFloat32) {
    const auto marker = static_cast<uint8_t>(kUint8 + form - kFixedWidth);
    const unsigned bits = 8U << (marker & 3);
    const bool fits = marker >= kInt8 ? (negative ? ~value : value) >> (bits - 1) == 0
                                      : !negative && value >> (bits - 1) >> 1 == 0;
    if (fits) return Encoded::integer(marker, value);
  }
  return Encoded::integer(shortest_marker(value, negative, form == kShortestSigned), value);
}

Encoded encode_float(unsigned form, uint64_t bits, unsigned width) {
  const unsigned wanted = form == kAsFloat32 || form == kWholeOrFloat32   ? 32
                          : form == kAsFloat64 || form == kWholeOrFloat64 ? 64
                                                                          : width;
  if (const std::optional<double> value = ordinary_value(bits, width)) {
    const bool may_be_whole = form != kUsual && form != kAsFloat32 && form != kAsFloat64;
    if (may_be_whole && std::abs(*value) < kWholeLimit && std::trunc(*value) == *value &&
        !(*value == 0 && std::signbit(*value))) {
      return encode_integer(form, static_cast<uint64_t>(static_cast<int64_t>(*value)), *value < 0);
    }
    if (const std::optional<uint64_t> converted = float_bits(*value, wanted)) {
      bits = *converted;
      width = wanted;
    }
  }
  return {width == 32 ? kFloat32 : kFloat64, bits, width / 8};
}

std::optional<uint64_t> column_value(const Node& node, const Item& item) {
  const bool is_float = item.family == Family::floating;
  if (node.type != Type::floating) {
    const bool sign_kept = item.value >> 63 == 0 || item.negative == node.place.is_signed;
    if (is_float || !sign_kept || !in_range(node.place, item.value)) return std::nullopt;
    return item.value;
  }
  if (!is_float)
    return float_bits(static_cast<double>(static_cast<int64_t>(item.value)), node.bits);
  const unsigned width = item.marker == kFloat32 ? 32 : 64;
  if (width == node.bits) return item.value;
  const std::optional<double> value = ordinary_value(item.value, width);
  return value ? float_bits(*value, node.bits) : std::nullopt;
}

}  // namespace

Encoded encode(const Node& number, unsigned form, uint64_t column) {
  if (form == kUsual) form = number.usual_form;
  if (number.type == Type::floating) return encode_float(form, column, number.bits);
  return encode_integer(form, column, number.place.is_signed && column >> 63 != 0);
}

unsigned own_form(const Item& item) {
  if (item.family == Family::boolean) return kAsBoolean;
  if (item.family == Family::floating) return item.marker == kFloat32 ? kAsFloat32 : kAsFloat64;
  if (item.marker == shortest_marker(item.value, item.negative, false)) return kShortest;
  return kFixedWidth + item.marker - kUint8;
}

bool decode(const Node& number, const Item& item, uint64_t& column, unsigned& form) {
  if (item.family == Family::nil || item.family > Family::floating) return false;
  const std::optional<uint64_t> value = column_value(number, item);
  if (!value) return false;
  column = *value;
  for (const unsigned candidate : {unsigned{kUsual}, own_form(item)}) {
    form = candidate;
    const Encoded encoded = encode(number, form, column);
    const uint8_t* at = encoded.bytes().data();
    Item again;
    take_item(at, at + encoded.bytes().size(), again);
    if (again.marker == item.marker && again.value == item.value) return true;
  }
  return false;
}

}  // namespace snaprelay::schema::msgpack
