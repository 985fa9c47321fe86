#pragma once

#include <type_traits>

#include "schema/bits.hpp"
#include "schema/records.hpp"

// Walks a stream's nodes. What is alike in both directions is written once, here; the rest is in
// stream_split.cpp and stream_join.cpp.
namespace snaprelay::schema {

/// Whether any of the nodes has another value than it has while absent.
inline bool differs_from_absent(std::span<const Node> nodes, const uint8_t* record) {
  return std::any_of(nodes.begin(), nodes.end(), [&](const Node& node) {
    switch (node.op) {
      case Op::number:
        return !node.implied && load_column(node.place, record) != node.constant;
      case Op::group:
      case Op::optional:
        return differs_from_absent(node.children, record);
      default:
        return false;
    }
  });
}

/// `Way` derives from this, and has the steps that differ.
template <typename Way, typename Record>
class StreamWalk {
 public:
  bool visit(const Node& node, Record record) {
    switch (node.op) {
      case Op::number:
        return way().number(node, record);
      case Op::text:
        return way().text(node, record);
      case Op::group:
        return visit_children(node, record);
      case Op::array:
        return way().array(node, record);
      case Op::optional:
        return way().optional(node, record);
      case Op::condition:
        return visit_if(holds(node), node, record);
      case Op::sized:
        return way().sized(node, record);
      case Op::offsets:
        variables_[node.variable] = way().position();
        definers_[node.variable] = &node;
        return way().skip(node,
                          std::min<uint64_t>(variables_[node.source], kMaxTablesBytes) * node.bits);
      case Op::align:
        return way().position() % 8 == 0 || way().padding(node, 8 - way().position() % 8, record);
      case Op::key:
        store(node, record,
              variables_[node.source] ^ variables_[node.source] >> 32 ^
                  variables_[node.second_source] << 16);
        return true;
      default:
        return way().embedded(node, record);
    }
  }

 protected:
  bool visit_children(const Node& node, Record record) {
    for (const Node& child : node.children) {
      if (!(child.op == Op::number ? way().number(child, record) : visit(child, record)))
        return false;
    }
    return true;
  }

  bool visit_if(bool present, const Node& node, Record record) {
    if (present) return visit_children(node, record);
    leave_out(node, record);
    return true;
  }

  /// Variable 0 stays 0, since it stands for none.
  void set_variable(const Node& node, uint64_t value) {
    if (node.variable != 0) variables_[node.variable] = value;
  }

  std::array<uint64_t, kMaxVariables + 1> variables_{};
  /// Set for a size or offsets, before what reads them is visited.
  std::array<const Node*, kMaxVariables + 1> definers_;

 private:
  Way& way() { return static_cast<Way&>(*this); }

  static void store(const Node& node, Record record, uint64_t value) {
    if constexpr (std::is_same_v<Record, uint8_t*>) store_column(node.place, record, value);
  }

  bool holds(const Node& condition) const {
    const uint64_t value = variables_[condition.source] & condition.constant;
    const auto& values = condition.values;
    return (std::find(values.begin(), values.end(), value) != values.end()) != condition.negated;
  }

  void leave_out(const Node& node, Record record) {
    for (const Node& child : node.children) {
      if (child.op == Op::number) {
        set_variable(child, child.constant);
        if (!child.implied) store(child, record, child.constant);
      } else if (child.op != Op::array) {
        leave_out(child, record);
      }
    }
  }
};

/// On failure, `misfit` says why.
bool split_serialised(const Serialisation& serialisation, Bytes frame, Tables& out, Misfit& misfit);
bool join_serialised(const Serialisation& serialisation, std::span<const Bytes> records,
                     Buffer& frame);

}  // namespace snaprelay::schema
