#include "schema/variables.hpp"

#include "schema/varint.hpp"

namespace snaprelay::schema {

std::string_view VariableLinker::check(Node& root) {
  visit(root, nullptr);
  for (const Variable& variable : variables_) {
    const Node* definer = variable.definer;
    if (definer != nullptr && (definer->implied || definer->op == Op::offsets) &&
        variable.measured == nullptr) {
      fault_ = "a count, size or list of offsets measures nothing beside it";
    }
  }
  return fault_;
}

void VariableLinker::place_counts() {
  for (const Variable& variable : variables_) {
    if (variable.measured == nullptr) continue;
    variable.definer->place.records = variable.measured->place.records;
    variable.definer->place.length_offset_bytes = variable.measured->place.length_offset_bytes;
  }
}

void VariableLinker::visit(Node& node, const Node* scope) {
  const bool has_length = node.op == Op::text || node.op == Op::array;
  if (has_length && node.length == Length::variable) read(node, node.source, scope, true);
  if (node.op == Op::condition || node.op == Op::offsets || node.op == Op::key) {
    read(node, node.source, scope, false);
  }
  if (node.op == Op::key) read(node, node.second_source, scope, false);
  if (node.op == Op::sized && node.source != 0)
    read_positional(node, node.source, scope, Op::number);
  if (node.op == Op::array && node.second_source != 0) {
    read_positional(node, node.second_source, scope, Op::offsets);
  }
  if (node.variable != 0) {
    if (variables_[node.variable].definer != nullptr) fault_ = "a variable is set twice";
    variables_[node.variable] = {&node, scope};
  }
  const bool opens_scope = node.op == Op::array || node.op == Op::optional ||
                           node.op == Op::condition ||
                           // Its varint may grow, and move what was written inside it.
                           (node.op == Op::sized && node.source == 0);
  for (Node& child : node.children) visit(child, opens_scope ? &node : scope);
}

void VariableLinker::read(const Node& reader, uint8_t variable, const Node* scope, bool as_length) {
  Variable& found = variables_[variable];
  if (found.definer == nullptr || found.definer->op != Op::number || found.definer->place.is_size) {
    fault_ = "a count or condition needs an earlier integer that is not a size";
    return;
  }
  if (as_length && found.definer->implied && found.measured == nullptr && found.scope == scope) {
    found.measured = &reader;
  }
  found.is_read = true;
}

void VariableLinker::read_positional(const Node& reader, uint8_t variable, const Node* scope,
                                     Op definer) {
  Variable& found = variables_[variable];
  if (found.definer == nullptr || found.definer->op != definer || found.scope != scope ||
      found.is_read || found.measured != nullptr ||
      (definer == Op::number ? !found.definer->implied || is_varint(*found.definer)
                             : found.definer->source != reader.source)) {
    fault_ =
        "a size or list of offsets has a fixed width, comes earlier beside what it measures, and "
        "has no other use";
    return;
  }
  found.measured = &reader;
  found.definer->place.is_size = definer == Op::number;
}

}  // namespace snaprelay::schema
