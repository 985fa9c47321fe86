// What makes one node sound. A tree comes over the link, so the transforms rely on nothing else.
#include <algorithm>

#include "schema/msgpack.hpp"
#include "schema/varint.hpp"

namespace snaprelay::schema {
namespace {

bool is_one_of(Encoding encoding, std::initializer_list<Encoding> allowed) {
  return std::find(allowed.begin(), allowed.end(), encoding) != allowed.end();
}

/// Also for what else is written as a number: offsets, and an array's terminator.
std::string_view number_fault(const Node& node) {
  if (node.type >= Type::bytes || node.bits == 0 || node.bits > 64)
    return "a number has 1 to 64 bits";
  const bool is_float = node.type == Type::floating;
  if (is_float && ((node.bits != 16 && node.bits != 32 && node.bits != 64) || is_varint(node))) {
    return "a float has 16, 32 or 64 bits";
  }
  if (is_float && (node.variable != 0 || node.is_key)) return "a count or key is an integer";
  if (node.encoding == Encoding::swapped && node.bits % 8 != 0)
    return "only whole bytes have an order";
  if (node.encoding == Encoding::zigzag && node.type != Type::signed_integer)
    return "zigzag is signed";
  const bool small_bias = node.bias + UINT32_MAX <= 2 * uint64_t{UINT32_MAX};
  if (node.bias != 0 && (!small_bias || node.bits > 32 || is_float || is_varint(node))) {
    return "a minimum has at most 32 bits, and is for an integer of fixed width up to that";
  }
  return {};
}

std::string_view stream_fault(const Node& node) {
  const bool is_fixed = is_one_of(node.encoding, {Encoding::plain, Encoding::swapped});
  if (!is_fixed && !(node.op == Op::number && is_varint(node)))
    return "an encoding is out of place";
  if (node.required) return "only Protobuf and MessagePack have required fields";
  switch (node.op) {
    case Op::array:
      if (node.second_source != 0 && node.length != Length::variable) return "offsets need a count";
      return number_fault(node);
    case Op::offsets:
      if (node.type == Type::floating || node.bits > 32 || node.bias != 0 || node.variable == 0) {
        return "an offset is an integer of at most 32 bits";
      }
      return number_fault(node);
    case Op::protobuf:
    case Op::msgpack:
      if (node.children.size() == 1 &&
          (node.op == Op::msgpack ||
           (node.children[0].op == Op::group && node.children[0].encoding == Encoding::plain))) {
        return {};
      }
      return "a format holds one message";
    default:
      return {};
  }
}

std::string_view protobuf_fault(const Node& node, const Node& parent) {
  if (node.number > kMaxFieldNumber ||
      (node.number == 0 && parent.op == Op::group && parent.encoding != Encoding::packed)) {
    return "a field number is from 1 to 536870911";
  }
  if (parent.encoding == Encoding::packed && node.op != Op::number)
    return "only numbers are packed";
  if (node.op == Op::number) {
    const bool is_word = node.encoding == Encoding::plain && (node.bits == 32 || node.bits == 64);
    return is_word || is_varint(node) ? "" : "Protobuf has no such number";
  }
  if (node.op == Op::text)
    return node.encoding == Encoding::plain ? "" : "an encoding is out of place";
  if (node.writes_zero) return "only a number or string can be zero";
  if (node.op == Op::array && (node.children.size() != 1 || parent.op == Op::array)) {
    return "Protobuf has no arrays of arrays";
  }
  return is_one_of(node.encoding, {Encoding::plain, Encoding::packed})
             ? ""
             : "an encoding is out of place";
}

std::string_view msgpack_fault(const Node& node) {
  if (node.encoding != Encoding::plain &&
      !(node.op == Op::text && node.encoding == Encoding::any)) {
    return "an encoding is out of place";
  }
  if (node.op == Op::number && node.type == Type::floating && node.bits == 16)
    return "MessagePack has no f16";
  if (node.usual_form > msgpack::kWholeOrFloat32 || node.usual_form == msgpack::kAbsent ||
      node.usual_form == msgpack::kIsNil) {
    return "unknown way to write a number";
  }
  if (node.op == Op::array && node.children.size() != 1 && node.children.size() != 2) {
    return "an array has one element, and a map a key too";
  }
  const uint8_t* at = node.key.data();
  const uint8_t* end = at + node.key.size();
  return at == end || (msgpack::skip_value(at, end) && at == end) ? "" : "a key is one value";
}

}  // namespace

std::string_view node_fault(const Node& node, const Node* parent, Format format) {
  if (node.op > Op::msgpack || node.length > Length::terminated) return "unknown kind of field";
  const bool is_value = node.op == Op::number || node.op == Op::text;
  const bool is_leaf =
      is_value || node.op == Op::offsets || node.op == Op::align || node.op == Op::key;
  if (is_leaf && !node.children.empty()) return "a value has no fields";
  if (node.op == Op::number && !number_fault(node).empty()) return number_fault(node);
  if (node.op == Op::text &&
      (node.capacity == 0 ||
       node.capacity >
           std::max<size_t>(kMaxInlineTextBytes, is_whole_column(node) ? node.count : 0))) {
    return "a string keeps 1 to 1024 bytes in its record";
  }
  if ((node.is_key || !node.tag.empty()) && (!is_value || node.implied))
    return "a key or tag is a value";
  if (node.variable != 0 && node.op != Op::number && node.op != Op::offsets)
    return "a variable is a number";
  if (node.implied && (node.op != Op::number || node.variable == 0))
    return "only a count is implied";
  if (node.required && node.op != Op::group) return "only a struct can be required";
  if (node.key.size() > kMaxNameBytes || node.tag.size() > kMaxNameBytes)
    return "a key or tag has at most 128 bytes";
  if (node.values.size() > kMaxConditionValues) return "a condition has at most 64 values";
  if (node.count > 8 * kMaxFrameBytes) return "it is larger than a datagram can be";
  if (format == Format::stream) return stream_fault(node);
  if (node.op > Op::array || node.variable != 0 || node.source != 0 || node.second_source != 0 ||
      node.bias != 0 || node.constant != 0 || node.length != Length::fixed || node.count != 0) {
    return "Protobuf and MessagePack have their own lengths, and no conditions";
  }
  return format == Format::protobuf ? protobuf_fault(node, *parent) : msgpack_fault(node);
}

std::string default_name(const Node& parent, size_t index, Format format) {
  constexpr size_t kMaxKeyLetters = 24;
  const Node& node = parent.children[index];
  if (format == Format::protobuf && node.number != 0) return "field_" + std::to_string(node.number);
  if (parent.op == Op::array) return index + 1 == parent.children.size() ? "value" : "key";
  const std::string_view key = as_text(node.key).substr(node.key.empty() ? 0 : 1);
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_word = [&](char c) { return is_letter(c) || c == '_' || (c >= '0' && c <= '9'); };
  if (!key.empty() && key.size() <= kMaxKeyLetters && node.key == msgpack::string_key(key) &&
      is_letter(key[0]) && std::all_of(key.begin(), key.end(), is_word) &&
      !key.starts_with("item_")) {
    return std::string(key);
  }
  return "item_" + std::to_string(index);
}

}  // namespace snaprelay::schema
