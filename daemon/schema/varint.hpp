#pragma once

#include <array>

#include "schema/serialisation.hpp"

// LEB128 in its shortest form, which is the only one that a value gives back.
namespace snaprelay::schema {

inline constexpr size_t kMaxVarintBytes = 10;

/// False if it is cut off, padded or over 64 bits.
inline bool take_varint(const uint8_t*& at, const uint8_t* end, uint64_t& value) {
  if (at == end) return false;
  value = *at++;
  if (value < 0x80) return true;
  value &= 0x7f;
  for (unsigned shift = 7; shift < 64 && at != end; shift += 7) {
    const uint64_t byte = *at++;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return byte != 0 && (shift < 63 || byte == 1);
  }
  return false;
}

class Varint {
 public:
  explicit Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_[size_++] = static_cast<uint8_t>(value | 0x80);
    bytes_[size_++] = static_cast<uint8_t>(value);
  }
  Bytes bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<uint8_t, kMaxVarintBytes> bytes_{};
  size_t size_ = 0;
};

constexpr uint64_t low_mask(unsigned bits) { return ~uint64_t{0} >> (64 - bits); }

/// The value of a number that was written as `raw`.
constexpr uint64_t decode_number(const Node& node, uint64_t raw) {
  if (node.encoding == Encoding::zigzag) return (raw >> 1) ^ (0 - (raw & 1));
  if (node.encoding == Encoding::varint) return raw;
  if (node.encoding == Encoding::swapped) raw = __builtin_bswap64(raw) >> (64 - node.bits);
  const uint64_t sign = node.type == Type::signed_integer ? uint64_t{1} << (node.bits - 1) : 0;
  return (raw ^ sign) - sign + node.bias;
}

constexpr uint64_t encode_number(const Node& node, uint64_t value) {
  if (node.encoding == Encoding::zigzag) return (value << 1) ^ (0 - (value >> 63));
  if (node.encoding == Encoding::varint) return value;
  const uint64_t raw = (value - node.bias) & low_mask(node.bits);
  return node.encoding == Encoding::swapped ? __builtin_bswap64(raw) >> (64 - node.bits) : raw;
}

constexpr bool is_varint(const Node& node) {
  return node.encoding == Encoding::varint || node.encoding == Encoding::zigzag;
}

}  // namespace snaprelay::schema
