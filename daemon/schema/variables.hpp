#pragma once

#include <array>

#include "schema/serialisation.hpp"

namespace snaprelay::schema {

/// Ties each implied number and list of offsets in a stream to the one node that it measures. Both
/// are then visited, or neither, so a frame gives the number back.
class VariableLinker {
 public:
  /// Why the tree's variables make no sense; empty if they do.
  std::string_view check(Node& root);
  /// Points each implied count at the length that it stands for, once that has a place.
  void place_counts();

 private:
  struct Variable {
    Node* definer = nullptr;
    /// The nearest array, condition or optional part around the definer.
    const Node* scope = nullptr;
    const Node* measured = nullptr;
    bool is_read = false;
  };

  void visit(Node& node, const Node* scope);
  void read(const Node& reader, uint8_t variable, const Node* scope, bool as_length);
  void read_positional(const Node& reader, uint8_t variable, const Node* scope, Op definer);

  std::array<Variable, kMaxVariables + 1> variables_{};
  std::string_view fault_;
};

}  // namespace snaprelay::schema
