#pragma once

#include "schema/records.hpp"
#include "schema/varint.hpp"

// Protobuf's wire format, to tables and back.
namespace snaprelay::schema::protobuf {

/// Groups, which are wire types 3 and 4, are not read.
enum class WireType : uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

/// A number or text is written though zero, or left out though it usually is written.
inline constexpr unsigned kUnusualZero = 2;
/// A group is there.
inline constexpr unsigned kPresent = 2;
inline constexpr unsigned kEndsWithUnknown = 4;

struct WireField {
  uint32_t tag = 0;
  /// A number as written, or the size of the bytes that end where the field does.
  uint64_t value = 0;

  uint32_t number() const { return tag >> 3; }
  WireType type() const { return static_cast<WireType>(tag & 7); }
};

inline bool take_value(WireType type, const uint8_t*& at, const uint8_t* end, uint64_t& value) {
  if (type == WireType::varint) return take_varint(at, end, value);
  if (type == WireType::fixed32 && end - at >= 4) {
    value = load_word(at);
    at += 4;
    return true;
  }
  if (type == WireType::fixed64 && end - at >= 8) {
    std::memcpy(&value, at, 8);
    at += 8;
    return true;
  }
  if (type != WireType::delimited || !take_varint(at, end, value)) return false;
  if (value > static_cast<uint64_t>(end - at)) return false;
  at += value;
  return true;
}

/// False unless a whole field is there, with its varints in their shortest form.
inline bool take_field(const uint8_t*& at, const uint8_t* end, WireField& field) {
  uint64_t tag = 0;
  if (!take_varint(at, end, tag) || tag < 8 || tag > UINT32_MAX) return false;
  field.tag = static_cast<uint32_t>(tag);
  return take_value(field.type(), at, end, field.value);
}

/// How a number, text, group or array is written.
inline WireType wire_type(const Node& node) {
  if (node.op == Op::array && node.encoding != Encoding::packed) return wire_type(node.children[0]);
  if (node.op != Op::number) return WireType::delimited;
  if (is_varint(node)) return WireType::varint;
  return node.bits == 32 ? WireType::fixed32 : WireType::fixed64;
}

/// `message` is a group, and `bytes` all of it.
bool split(const Node& message, Bytes bytes, uint8_t* record, RecordWriter& tables);
/// Appends to `out`.
bool join(const Node& message, const uint8_t* record, RecordReader& tables, Buffer& out);

}  // namespace snaprelay::schema::protobuf
