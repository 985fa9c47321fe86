#include "config/schema/nodes.hpp"

#include <algorithm>

#include "schema/varint.hpp"

namespace snaprelay::config::compiler {
namespace {

/// What the node takes whatever its values are.
uint64_t fixed_bits(const schema::Node& node) {
  if (node.op == schema::Op::number) return schema::is_varint(node) ? 0 : node.bits;
  const uint64_t count = node.length == schema::Length::fixed ? node.count : 0;
  if (node.op == schema::Op::text) return 8 * count;
  if (node.op != schema::Op::group && node.op != schema::Op::array && node.op != schema::Op::sized)
    return 0;
  uint64_t bits = 0;
  for (const schema::Node& child : node.children) bits += fixed_bits(child);
  return std::min<uint64_t>(node.op == schema::Op::array ? count * bits : bits, 8 * kMaxFrameBytes);
}

}  // namespace

schema::Node wrap(schema::Node outer, schema::Node child) {
  outer.children.push_back(std::move(child));
  return outer;
}

schema::Node number_node(const BuiltIn& type) {
  const schema::Field& field = type.field;
  return {.encoding = type.encoding,
          .type = field.half ? schema::Type::floating : field.type,
          .bits = static_cast<uint8_t>(schema::width_bits(field))};
}

void set_trailers(schema::Node& node, uint64_t following_bits) {
  if (node.length == schema::Length::rest || node.op == schema::Op::protobuf) {
    node.count = std::min<uint64_t>(following_bits, 8 * kMaxFrameBytes);
  }
  if (node.op == schema::Op::protobuf || node.op == schema::Op::msgpack) return;
  // A size or an offset says where these end.
  if (node.op == schema::Op::sized || (node.op == schema::Op::array && node.second_source != 0))
    following_bits = 0;
  for (auto child = node.children.rbegin(); child != node.children.rend(); ++child) {
    set_trailers(*child, following_bits);
    following_bits += fixed_bits(*child);
  }
}

}  // namespace snaprelay::config::compiler
