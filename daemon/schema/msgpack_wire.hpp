#pragma once

#include <array>

#include "base/bytes.hpp"

// MessagePack's items: a marker byte, and the number or size that goes with it.
namespace snaprelay::schema::msgpack {

inline constexpr uint8_t kNil = 0xc0;
inline constexpr uint8_t kFalse = 0xc2;
inline constexpr uint8_t kFloat32 = 0xca;
inline constexpr uint8_t kFloat64 = 0xcb;
/// Each is followed by the markers for 16, 32 and 64 bits.
inline constexpr uint8_t kUint8 = 0xcc;
inline constexpr uint8_t kInt8 = 0xd0;

enum class Family : uint8_t {
  nil,
  boolean,
  integer,
  floating,
  string,
  binary,
  array,
  map,
  extension
};

struct Item {
  uint8_t marker = 0;
  Family family = Family::nil;
  bool negative = false;
  /// An integer as two's complement, a float's bits, or how many bytes, values or pairs follow.
  uint64_t value = 0;
};

/// Takes an item, but not the bytes or values that it announces. False if it is cut off.
bool take_long_item(const uint8_t*& at, const uint8_t* end, Item& item);

inline bool take_item(const uint8_t*& at, const uint8_t* end, Item& item) {
  if (at == end || *at >= 0x80) return take_long_item(at, end, item);
  item = {*at, Family::integer, false, *at};
  ++at;
  return true;
}

/// Takes a value with all that is in it, however deep.
bool skip_value(const uint8_t*& at, const uint8_t* end);

/// The marker of an integer's shortest form, with those of signed types only if `as_signed`.
constexpr uint8_t shortest_marker(uint64_t value, bool negative, bool as_signed) {
  if (negative ? ~value < 32 : value < 128) return static_cast<uint8_t>(value);
  const uint64_t size = negative ? ~value << 1 : as_signed && value >> 63 == 0 ? value << 1 : value;
  const int wider =
      (size >> 8 != 0 ? 1 : 0) + (size >> 16 != 0 ? 1 : 0) + (size >> 32 != 0 ? 1 : 0);
  return (negative || (as_signed && value >> 63 == 0) ? kInt8 : kUint8) + wider;
}

/// An item as it is written.
class Encoded {
 public:
  /// With the low `size_bytes` of `value` after the marker.
  Encoded(uint8_t marker, uint64_t value, size_t size_bytes) : size_(1 + size_bytes) {
    bytes_[0] = marker;
    for (size_t i = size_bytes; i > 0; --i, value >>= 8) bytes_[i] = static_cast<uint8_t>(value);
  }
  static Encoded integer(uint8_t marker, uint64_t value);
  /// Of a string, binary, array or map. `width` is 1, 2 or 3 for a size of at least 8, 16 or 32
  /// bits, and 0 for the shortest.
  static Encoded header(Family family, uint64_t size, unsigned width);

  Bytes bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<uint8_t, 9> bytes_{};
  size_t size_;
};

/// The least `width` with which Encoded::header() gives this item back.
unsigned header_width(const Item& item);

/// A map's key, as it is usually written.
Buffer string_key(std::string_view text);
Buffer integer_key(int64_t value);

}  // namespace snaprelay::schema::msgpack
