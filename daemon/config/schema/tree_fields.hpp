#pragma once

#include "config/schema/field_list.hpp"
#include "config/schema/layout_hints.hpp"
#include "config/schema/nodes.hpp"

namespace snaprelay::config::compiler {

/// Where a field is being added to a serialisation's tree.
struct TreePlace {
  FieldName name;
  /// The path of the array that holds it, with "[]"; empty in the message's own record.
  std::string record_path;
  /// Each array has a record of its own, and each array or part that may be absent a scope.
  size_t record = 0;
  size_t scope = 0;

  TreePlace with(FieldName other) const { return {std::move(other), record_path, record, scope}; }
};

/// The values of a serialised message. Later lines still change a value's node, as when they count
/// by it, so the tree holds stand-ins until finish().
class TreeFields {
 public:
  explicit TreeFields(size_t& fields_left) : list_(fields_left) {}

  /// Gives the stand-in.
  schema::Node add(schema::Node value, const schema::Field& field, const TreePlace& place);
  /// Sets `array`'s table apart, and gives the place of its records.
  TreePlace open_record(schema::Node& array, const TreePlace& place, const FieldName& element);
  TreePlace open_scope(TreePlace place);

  /// Applies hints to the values from `begin` on.
  void add_hints(LayoutHints& hints, schema::Format format, const TreePlace& place, size_t begin);
  /// The variable that the value at `index` sets.
  uint8_t variable_of(size_t index, const Token& use);
  uint8_t new_variable(const Token& use);
  /// Takes the column from a value that says nothing but a length, where that is possible.
  bool imply(size_t index, const TreePlace& user);
  /// The integer key that the record has so far, at or after `begin`.
  std::optional<size_t> key_of(size_t record, size_t begin = 0);

  /// Fails at `message` if the tree is past a limit.
  schema::Kind finish(schema::Node root, bool msb_first, const Token& message);

  FieldList& list() { return list_; }
  schema::Node& value(size_t index) { return values_[index].node; }

 private:
  struct Value {
    schema::Node node;
    size_t scope = 0;
    bool has_hints = false;
  };

  void apply_key_and_tag(size_t index);
  void substitute(schema::Node& node);
  void read_places(const schema::Node& draft, const schema::Node& placed, schema::Kind& kind);

  FieldList list_;
  /// One for each of the list's fields.
  std::vector<Value> values_;
  std::vector<std::string> record_names_ = {""};
  size_t scopes_ = 0;
  size_t variables_ = 0;
};

/// The scope of all that is inside Protobuf or MessagePack.
inline constexpr size_t kForeignScope = SIZE_MAX;
/// How much of a string is kept in its record unless `inline` says: most players' names.
inline constexpr uint32_t kUsualInlineBytes = 32;

}  // namespace snaprelay::config::compiler
