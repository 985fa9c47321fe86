#include "config/schema/tree_fields.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "config/input/units.hpp"
#include "schema/half.hpp"
#include "schema/msgpack.hpp"

namespace snaprelay::config::compiler {
namespace {

using schema::Node;
using schema::Op;

// Until make_kind() fills it in, a node's place says what it stands in for: `offset_bytes` is the
// number of its value, from 1, and `records` the number of its record.
size_t stand_in_number(const Node& node) { return node.place.offset_bytes; }

uint8_t number_form(const Token& word) {
  const auto found = std::find(kNumberFormWords.begin(), kNumberFormWords.end(), lower(word.text));
  if (found == kNumberFormWords.end())
    word.fail("unknown form " + quote(word.text) + suggest(word.text, kNumberFormWords));
  return schema::msgpack::kShortest + (found - kNumberFormWords.begin());
}

uint32_t inline_bytes(const Token& word) {
  const uint64_t bytes = read_bits(word, word.text);
  if (bytes < 1 || bytes > schema::kMaxInlineTextBytes) {
    word.fail("expected 1 to " + std::to_string(schema::kMaxInlineTextBytes) + " bytes");
  }
  return bytes;
}

uint64_t default_bits(const Token& word, const Node& number) {
  if (number.type != schema::Type::floating) return read_bits(word, word.text);
  const double value = word.parse(parse_number, word.text);
  if (number.bits == 16) return schema::double_to_half(value);
  constexpr double kLargest = std::numeric_limits<float>::max();
  return number.bits == 64
             ? std::bit_cast<uint64_t>(value)
             : std::bit_cast<uint32_t>(static_cast<float>(std::clamp(value, -kLargest, kLargest)));
}

/// The hints of `from`, with the storage of `to`.
void copy_hints(schema::Field from, schema::Field& to) {
  from.type = to.type;
  from.offset_bytes = to.offset_bytes;
  from.size_bytes = to.size_bytes;
  from.big_endian = false;
  from.bit_width = 0;
  to = std::move(from);
}

/// A column may be wider than its field, so the hints must say where the field wraps around.
void note_own_width(Node number, schema::Field& column) {
  if (number.op != Op::number || !is_whole_number(column) || number.bits >= 32) return;
  schema::set_range(number);
  const auto values = static_cast<double>(uint64_t{1} << number.bits);
  const auto low = static_cast<double>(static_cast<int64_t>(number.place.low));
  const bool counts_up = column.clock_hz != 0 || column.role == schema::Role::last_input;
  if (counts_up && column.period == 0) column.period = values;
  if (column.period == values && low != 0 && !column.bounds)
    column.bounds = {low, low + values - 1};
}

}  // namespace

Node TreeFields::add(Node value, const schema::Field& field, const TreePlace& place) {
  list_.add(field, place.name, place.record_path, place.record);
  Node stand_in{.op = value.op};
  values_.push_back({std::move(value), place.scope});
  stand_in.place.offset_bytes = values_.size();
  return stand_in;
}

TreePlace TreeFields::open_record(Node& array, const TreePlace& place, const FieldName& element) {
  array.place.records = record_names_.size();
  record_names_.push_back(place.name.path);
  return {element, element.path, array.place.records,
          place.scope == kForeignScope ? kForeignScope : ++scopes_};
}

TreePlace TreeFields::open_scope(TreePlace place) {
  place.scope = ++scopes_;
  return place;
}

void TreeFields::add_hints(LayoutHints& hints, schema::Format format, const TreePlace& place,
                           size_t begin) {
  const bool in_stream = format == schema::Format::stream;
  const Hint* min = in_stream ? hints.take("min") : nullptr;
  const Hint* absent = in_stream ? hints.take("default") : nullptr;
  const Hint* form = format == schema::Format::msgpack ? hints.take("as") : nullptr;
  const Hint* kept = hints.take("inline");
  const bool always = format == schema::Format::protobuf && hints.take_flag("always");
  for (Value& value : std::span(values_).subspan(begin)) {
    Node& node = value.node;
    node.writes_zero = node.writes_zero || always;
    if (node.op == Op::text) {
      if (kept != nullptr) node.capacity = inline_bytes(value_of(*kept, "64"));
      continue;
    }
    if (min != nullptr) node.bias = read_bits(value_of(*min, "-256"), value_of(*min, "").text);
    if (absent != nullptr) node.constant = default_bits(value_of(*absent, "100"), node);
    if (form != nullptr) node.usual_form = number_form(value_of(*form, "int32"));
    const std::string_view fault = min == nullptr ? "" : schema::node_fault(node, nullptr, format);
    if (!fault.empty()) min->name.fail(std::string(fault));
  }
  for (const TypeExpression* line : hints.lines()) {
    if (line->hints.empty()) continue;
    if (begin == values_.size()) line->hints[0].name.fail("there is no value here for this hint");
    list_.add_hints(line->hints, place.name, begin);
    for (Value& value : std::span(values_).subspan(begin)) value.has_hints = true;
  }
}

uint8_t TreeFields::new_variable(const Token& use) {
  if (variables_ == schema::kMaxVariables) {
    use.fail("a message may have " + std::to_string(schema::kMaxVariables) +
             " counts, sizes and fields that conditions name");
  }
  return ++variables_;
}

uint8_t TreeFields::variable_of(size_t index, const Token& use) {
  if (values_[index].scope == kForeignScope)
    use.fail("a field inside Protobuf or MessagePack cannot be used outside it");
  Node& node = values_[index].node;
  if (node.variable == 0) node.variable = new_variable(use);
  return node.variable;
}

bool TreeFields::imply(size_t index, const TreePlace& user) {
  Value& value = values_[index];
  if (value.has_hints || value.scope != user.scope) return false;
  return value.node.implied = true;
}

std::optional<size_t> TreeFields::key_of(size_t record, size_t begin) {
  for (size_t index = begin; index < values_.size(); ++index) {
    const PendingField& field = list_.all()[index];
    if (field.table == record && field.key != nullptr && values_[index].node.op == Op::number)
      return index;
  }
  return std::nullopt;
}

void TreeFields::apply_key_and_tag(size_t index) {
  const PendingField& field = list_.all()[index];
  Node& node = values_[index].node;
  node.is_key = field.key != nullptr;
  for (const PendingField& earlier : std::span(list_.all()).first(node.is_key ? index : 0)) {
    if (earlier.key != nullptr && earlier.table == field.table) {
      field.key->name.fail("a record has one key, and " + quote(earlier.field.name) +
                           " is already it");
    }
  }
  if (field.tag == nullptr || !field.tag->value) return;
  if (field.table != 0) field.tag->name.fail("a tag must lie outside the message's arrays");
  const Token& word = *field.tag->value;
  if (node.op == Op::text) {
    node.tag = tag_string(
        word, schema::is_whole_column(node) ? std::optional<size_t>(node.count) : std::nullopt);
    node.capacity = std::max<size_t>(node.capacity, node.tag.size());
  } else {
    schema::set_range(node);
    Writer(node.tag).fixed(tag_number(word, field.field), node.place.size_bytes);
  }
}

void TreeFields::substitute(Node& node) {
  if (const size_t number = stand_in_number(node)) {
    Node value = values_[number - 1].node;
    value.number = node.number;
    value.key = std::move(node.key);
    value.place = node.place;
    node = std::move(value);
  }
  for (Node& child : node.children) substitute(child);
}

void TreeFields::read_places(const Node& draft, const Node& placed, schema::Kind& kind) {
  if (const size_t number = stand_in_number(draft)) {
    PendingField& field = list_.all()[number - 1];
    field.table = placed.implied ? SIZE_MAX - number : placed.place.table;
    field.index = placed.place.field;
  }
  if (draft.op == Op::array)
    kind.tables[placed.place.records].name = record_names_[draft.place.records];
  for (size_t i = 0; i < draft.children.size(); ++i)
    read_places(draft.children[i], placed.children[i], kind);
}

schema::Kind TreeFields::finish(Node root, bool msb_first, const Token& message) {
  for (size_t index = 0; index < values_.size(); ++index) apply_key_and_tag(index);
  substitute(root);
  set_trailers(root, 0);
  std::string fault;
  std::optional<schema::Kind> kind = schema::make_kind(root, msb_first, fault);
  if (!kind) message.fail("message " + quote(message.text) + ": " + fault);
  kind->name = kind->tables[0].name = message.text;
  read_places(root, kind->serialisation->root, *kind);
  list_.finish();
  for (const PendingField& field : list_.all()) {
    if (field.table >= kind->tables.size()) continue;
    schema::Field& column = kind->tables[field.table].fields[field.index];
    copy_hints(field.field, column);
    note_own_width(values_[&field - list_.all().data()].node, column);
  }
  return std::move(*kind);
}

}  // namespace snaprelay::config::compiler
