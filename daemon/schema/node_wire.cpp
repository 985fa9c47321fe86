// The form in which a serialisation's tree crosses the link; docs/transforms.md specifies it.
#include <algorithm>
#include <type_traits>

#include "base/assert.hpp"
#include "schema/serialisation.hpp"

namespace snaprelay::schema {
namespace {

constexpr uint8_t kTreeVersion = 1;
constexpr uint8_t kMsbFirstFlag = 0x80;

/// The members in their order on the wire. The first seven are the usual ones, so that one byte
/// says which a node has.
template <typename AnyNode, typename Visit>
void for_each_member(AnyNode& node, const Node& usual, Visit visit) {
  visit(node.op, usual.op);
  visit(node.encoding, usual.encoding);
  visit(node.type, usual.type);
  visit(node.bits, usual.bits);
  visit(node.number, usual.number);
  visit(node.key, usual.key);
  visit(node.children, usual.children);
  visit(node.writes_zero, usual.writes_zero);
  visit(node.usual_form, usual.usual_form);
  visit(node.capacity, usual.capacity);
  visit(node.is_key, usual.is_key);
  visit(node.length, usual.length);
  visit(node.count, usual.count);
  visit(node.variable, usual.variable);
  visit(node.source, usual.source);
  visit(node.second_source, usual.second_source);
  visit(node.implied, usual.implied);
  visit(node.required, usual.required);
  visit(node.negated, usual.negated);
  visit(node.bias, usual.bias);
  visit(node.constant, usual.constant);
  visit(node.values, usual.values);
  visit(node.tag, usual.tag);
}

void write_node(const Node& node, Writer& out) {
  uint64_t members = 0;
  uint64_t bit = 1;
  Buffer body;
  Writer values(body);
  for_each_member(node, Node{}, [&]<typename T>(const T& member, const T& usual) {
    const size_t before = body.size();
    if constexpr (std::is_scalar_v<T>) {
      if (member != usual) values.varint(static_cast<uint64_t>(member));
    } else if (!member.empty()) {
      values.varint(member.size());
      for (const auto& item : member) {
        if constexpr (std::is_same_v<T, Buffer>) {
          values.u8(item);
        } else if constexpr (std::is_same_v<T, std::vector<Node>>) {
          write_node(item, values);
        } else {
          values.varint(item);
        }
      }
    }
    if (body.size() != before) members |= bit;
    bit <<= 1;
  });
  out.varint(members);
  out.raw(body);
}

/// Checks every length before it allocates; make_kind() then checks the sense.
class NodeReader {
 public:
  NodeReader(Reader& in, size_t max_children) : in_(in), nodes_left_(max_children) {}

  void read(Node& node, size_t depth) {
    if (depth > kMaxNodeDepth) return in_.fail();
    uint64_t members = in_.varint();
    for_each_member(node, Node{}, [&](auto& member, const auto& /*usual*/) {
      if ((members & 1) != 0) read(member, depth);
      members >>= 1;
    });
    if (members != 0) in_.fail();
  }

 private:
  uint64_t up_to(uint64_t limit) {
    const uint64_t value = in_.varint();
    if (value > limit) in_.fail();
    return in_.ok() ? value : 0;
  }

  template <typename Scalar>
  void read(Scalar& member, size_t /*depth*/) {
    member = static_cast<Scalar>(up_to(~uint64_t{0} >> (64 - 8 * sizeof member)));
  }

  void read(Buffer& bytes, size_t /*depth*/) {
    const Bytes taken = in_.raw(up_to(kMaxNameBytes));
    bytes.assign(taken.begin(), taken.end());
  }

  void read(std::vector<uint64_t>& values, size_t /*depth*/) {
    values.resize(up_to(kMaxConditionValues));
    for (uint64_t& value : values) value = in_.varint();
  }

  void read(std::vector<Node>& children, size_t depth) {
    children.resize(up_to(std::min(nodes_left_, in_.remaining())));
    nodes_left_ -= children.size();
    for (Node& child : children) read(child, depth + 1);
  }

  Reader& in_;
  size_t nodes_left_;
};

}  // namespace

void write_kind(const Kind& kind, Writer& out) {
  SNAPRELAY_ASSERT(kind.serialisation != nullptr);
  out.u8(kTreeVersion | (kind.serialisation->msb_first ? kMsbFirstFlag : 0));
  write_node(kind.serialisation->root, out);
}

std::optional<Kind> read_kind(Reader& in, size_t max_nodes) {
  const uint8_t first = in.u8();
  if ((first & ~kMsbFirstFlag) != kTreeVersion || max_nodes == 0) in.fail();
  Node root;
  NodeReader(in, max_nodes - 1).read(root, 1);
  std::string fault;
  return in.ok() ? make_kind(std::move(root), (first & kMsbFirstFlag) != 0, fault) : std::nullopt;
}

}  // namespace snaprelay::schema
