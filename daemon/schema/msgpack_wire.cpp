#include "schema/msgpack_wire.hpp"

#include <algorithm>
#include <bit>

namespace snaprelay::schema::msgpack {
namespace {

constexpr uint8_t kFixMap = 0x80;
constexpr uint8_t kFixArray = 0x90;
constexpr uint8_t kFixString = 0xa0;
constexpr uint8_t kNeverUsed = 0xc1;
constexpr uint8_t kBinary8 = 0xc4;
constexpr uint8_t kFixExtension1 = 0xd4;
constexpr uint8_t kString8 = 0xd9;
constexpr uint8_t kArray16 = 0xdc;
constexpr uint8_t kMap16 = 0xde;
constexpr uint8_t kFixNegative = 0xe0;

struct LongMarker {
  Family family;
  uint8_t size_bytes;
};

/// From 0xc0 to 0xdf.
constexpr std::array<LongMarker, 32> kLongMarkers = {{
    {Family::nil, 0},       {Family::nil, 0},       {Family::boolean, 0},   {Family::boolean, 0},
    {Family::binary, 1},    {Family::binary, 2},    {Family::binary, 4},    {Family::extension, 1},
    {Family::extension, 2}, {Family::extension, 4}, {Family::floating, 4},  {Family::floating, 8},
    {Family::integer, 1},   {Family::integer, 2},   {Family::integer, 4},   {Family::integer, 8},
    {Family::integer, 1},   {Family::integer, 2},   {Family::integer, 4},   {Family::integer, 8},
    {Family::extension, 0}, {Family::extension, 0}, {Family::extension, 0}, {Family::extension, 0},
    {Family::extension, 0}, {Family::string, 1},    {Family::string, 2},    {Family::string, 4},
    {Family::array, 2},     {Family::array, 4},     {Family::map, 2},       {Family::map, 4},
}};

}  // namespace

bool take_long_item(const uint8_t*& at, const uint8_t* end, Item& item) {
  if (at == end) return false;
  const uint8_t marker = *at++;
  if (marker >= kFixNegative) {
    item = {marker, Family::integer, true, ~uint64_t{0xff} | marker};
    return true;
  }
  if (marker < kNil) {
    item = marker >= kFixString ? Item{marker, Family::string, false, marker & 31U}
                                : Item{marker, marker >= kFixArray ? Family::array : Family::map,
                                       false, marker & 15U};
    return true;
  }
  const auto [family, size_bytes] = kLongMarkers[marker - kNil];
  if (marker == kNeverUsed || end - at < size_bytes) return false;
  const bool negative = family == Family::integer && marker >= kInt8 && *at >= 0x80;
  uint64_t value = negative ? ~uint64_t{0} : 0;
  for (size_t i = 0; i < size_bytes; ++i) value = value << 8 | *at++;
  if (family == Family::boolean) value = marker - kFalse;
  // An extension's type byte is counted with its data.
  if (family == Family::extension)
    value = 1 + (size_bytes == 0 ? 1U << (marker - kFixExtension1) : value);
  item = {marker, family, negative, value};
  return true;
}

bool skip_value(const uint8_t*& at, const uint8_t* end) {
  for (uint64_t values = 1; values > 0; --values) {
    Item item;
    if (!take_item(at, end, item)) return false;
    if (item.family < Family::string) continue;
    if (item.value > static_cast<uint64_t>(end - at)) return false;
    if (item.family == Family::array || item.family == Family::map) {
      values += item.family == Family::map ? 2 * item.value : item.value;
    } else {
      at += item.value;
    }
  }
  return true;
}

Encoded Encoded::integer(uint8_t marker, uint64_t value) {
  const bool is_long = marker >= kUint8 && marker < kFixNegative;
  return {marker, value, is_long ? size_t{1} << (marker & 3) : 0};
}

Encoded Encoded::header(Family family, uint64_t size, unsigned width) {
  const bool is_text = family == Family::string || family == Family::binary;
  if (width == 0 && family != Family::binary && size < (is_text ? 32 : 16)) {
    const uint8_t first = is_text ? kFixString : family == Family::array ? kFixArray : kFixMap;
    return {static_cast<uint8_t>(first + size), 0, 0};
  }
  width = std::max(width, size > 0xffff ? 3U : size > 0xff || !is_text ? 2U : 1U);
  const uint8_t marker_for_16_bits = family == Family::string   ? kString8 + 1
                                     : family == Family::binary ? kBinary8 + 1
                                     : family == Family::array  ? kArray16
                                                                : kMap16;
  return {static_cast<uint8_t>(marker_for_16_bits + width - 2), size, size_t{1} << (width - 1)};
}

unsigned header_width(const Item& item) {
  if (item.marker < kNil || Encoded::header(item.family, item.value, 0).bytes()[0] == item.marker) {
    return 0;
  }
  return std::bit_width(kLongMarkers[item.marker - kNil].size_bytes);
}

Buffer string_key(std::string_view text) {
  Buffer key;
  Writer out(key);
  out.raw(Encoded::header(Family::string, text.size(), 0).bytes());
  out.raw(as_bytes(text));
  return key;
}

Buffer integer_key(int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  const Encoded key = Encoded::integer(shortest_marker(bits, value < 0, false), bits);
  return {key.bytes().begin(), key.bytes().end()};
}

}  // namespace snaprelay::schema::msgpack
