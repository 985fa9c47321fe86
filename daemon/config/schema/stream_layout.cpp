#include "config/schema/stream_layout.hpp"

#include "config/schema/embedded_layout.hpp"
#include "schema/varint.hpp"

namespace snaprelay::config::compiler {
namespace {

using schema::Format;
using schema::Length;
using schema::Node;
using schema::Op;

/// A case with fewer fields stays in its record. A larger one gets a table, so that the records of
/// other cases do not carry its columns.
constexpr size_t kMinCaseTableFields = 4;

Node group_of(Node first, Node second) {
  return wrap({.op = Op::group, .children = {std::move(first)}}, std::move(second));
}

class StreamLayout {
 public:
  StreamLayout(TreeFields& fields, bool msb_first, bool big_endian)
      : fields_(fields), msb_first_(msb_first), big_endian_(big_endian) {}

  Node message(const TypeExpression& type, Format format, const TreePlace& place) {
    std::vector<Condition> none;
    Node body = field(type, place, none, format);
    if (!unaligned_) return body;
    return group_of(std::move(body), {.op = Op::align});
  }

 private:
  /// A type with its hints. `conditions` are those of the fields just before it.
  Node field(const TypeExpression& type, const TreePlace& place, std::vector<Condition>& conditions,
             Format format = Format::stream) {
    place.name.check_length();
    LayoutHints hints(type);
    const Hint* test = hints.take("if");
    const Hint* other = hints.take("else");
    if (test == nullptr && other == nullptr) {
      conditions.clear();
      return present_field(hints, place, format);
    }
    if (test != nullptr && other != nullptr)
      other->name.fail("a field has \"if\" or \"else\", not both");
    const Condition condition = test != nullptr ? Condition(value_of(*test, "type==2"))
                                                : otherwise(conditions, other->name);
    if (test != nullptr) conditions.push_back(condition);
    const size_t selector =
        fields_.list().find_integer(condition.field, place.name.scope, "a condition's field");
    Node node{.op = Op::condition,
              .source = fields_.variable_of(selector, condition.field),
              .negated = condition.negated,
              .constant = condition.mask,
              .values = condition.values};
    if (condition.is_case && place.record != 0) selectors_[place.record] = node.source;
    const bool has_table = condition.is_case && place.record != 0 &&
                           hints.core().is == TypeExpression::Is::structure &&
                           hints.core().flat_fields >= kMinCaseTableFields;
    if (!has_table)
      return wrap(std::move(node), present_field(hints, fields_.open_scope(place), format));

    Node table{.op = Op::array, .count = 1};
    const TreePlace inside = fields_.open_record(table, place, place.name);
    table.children.push_back(present_field(hints, inside, format));
    if (!fields_.key_of(inside.record)) add_key(table, place, node.source);
    return wrap(std::move(node), std::move(table));
  }

  /// Ids may repeat among the cases, so an entity is its key and its case.
  void add_key(Node& array, const TreePlace& keyed, uint8_t selector) {
    if (const std::optional<size_t> key = fields_.key_of(keyed.record)) {
      array.children.push_back({.op = Op::key,
                                .source = fields_.variable_of(*key, *keyed.name.word),
                                .second_source = selector});
    }
  }

  Node present_field(LayoutHints& hints, const TreePlace& place, Format format) {
    if (hints.take_flag("optional")) {
      unaligned_ = true;
      return wrap({.op = Op::optional}, present_field(hints, fields_.open_scope(place), format));
    }
    if (const Hint* size = hints.take("size"))
      return sized(value_of(*size, "u16"), hints, place, format);
    if (hints.core().is_protobuf) format = Format::protobuf;
    if (hints.take_flag("protobuf")) format = Format::protobuf;
    if (hints.take_flag("msgpack")) format = Format::msgpack;
    if (format != Format::stream) return lay_out_embedded(hints, format, place, fields_);
    const size_t begin = fields_.list().size();
    Node node = core(hints, place);
    fields_.add_hints(hints, format, place, begin);
    hints.expect_all_taken();
    return node;
  }

  Node sized(const Token& size, LayoutHints& hints, const TreePlace& place, Format format) {
    if (lower(size.text) == "varint") {
      return wrap({.op = Op::sized}, present_field(hints, fields_.open_scope(place), format));
    }
    Node node{.op = Op::sized};
    std::optional<Node> prefix = length_prefix(size, place);
    if (prefix) {
      node.source = prefix->variable;
    } else {
      const size_t index = fields_.list().find_integer(size, place.name.scope, "a size");
      node.source = fields_.variable_of(index, size);
      if (schema::is_varint(fields_.value(index)) || !fields_.imply(index, place)) {
        size.fail(
            "a size is an integer of fixed width with no hints, which is there whenever this field "
            "is; or write size=varint");
      }
    }
    node.children.push_back(present_field(hints, place, format));
    return prefix ? group_of(std::move(*prefix), std::move(node)) : node;
  }

  Node core(LayoutHints& hints, const TreePlace& place) {
    const TypeExpression& type = hints.core();
    if (type.is == TypeExpression::Is::value) return value(type, place);
    if (type.is == TypeExpression::Is::array) return array(hints, place);
    const size_t begin = fields_.list().size();
    Node group{.op = Op::group};
    std::vector<Condition> conditions;
    for (const Member& member : type.members) {
      group.children.push_back(
          field(*member.type, place.with(place.name.member(member.name)), conditions));
    }
    fields_.list().mark_siblings(begin, type.members.size());
    return group;
  }

  Node value(const TypeExpression& type, const TreePlace& place) {
    expect_stream_type(type);
    if (type.value.padding) return {.op = Op::align};
    const schema::Field& field = type.value.field;
    if (field.type != schema::Type::bytes) return fields_.add(number(type.value), field, place);
    return fields_.add({.op = Op::text, .count = field.size_bytes, .capacity = field.size_bytes},
                       field, place);
  }

  Node number(const BuiltIn& type) {
    Node node = number_node(type);
    if (node.bits % 8 != 0) {
      unaligned_ = true;
    } else if (node.bits > 8 && !schema::is_varint(node) && type.field.big_endian != msb_first_) {
      node.encoding = schema::Encoding::swapped;
    }
    return node;
  }

  /// The number that leads an array or a sized part, if `word` is a type and not a field.
  std::optional<Node> length_prefix(const Token& word, const TreePlace& place) {
    const std::optional<BuiltIn> type = built_in_type(word.text, big_endian_);
    if (!type || (!reserved_type(word.text, false) && fields_.list().has(word, place.name.scope)))
      return std::nullopt;
    if (!is_whole_number(type->field) || type->foreign || type->padding)
      word.fail("a count must be one integer, and " + quote(word.text) + " is not");
    Node node = number(*type);
    node.variable = fields_.new_variable(word);
    node.implied = true;
    return node;
  }

  Node array(LayoutHints& hints, const TreePlace& place) {
    const TypeExpression& type = hints.core();
    if (is_flattened(type, place.record != 0)) return flattened(type, place);
    Node node{.op = Op::array};
    std::optional<Node> prefix;
    if (type.count == schema::Count::fixed) {
      node.count = type.fixed_count;
    } else if (type.count == schema::Count::rest) {
      node.length = Length::rest;
    } else if (type.ends_with_zero) {
      node.length = Length::terminated;
    } else {
      node.length = Length::variable;
      prefix = length_prefix(type.word, place);
      node.source = prefix ? prefix->variable : count_variable(type.word, place, hints);
    }
    const TypeExpression& element = *type.inner;
    const bool is_value = element.is == TypeExpression::Is::value;
    if (is_value && element.value.field.type == schema::Type::bytes &&
        element.value.field.size_bytes == 1 && !element.unsized) {
      node.op = Op::text;
      node.capacity = kUsualInlineBytes;
      node = fields_.add(std::move(node), element.value.field, place);
    } else if (const Hint* of =
                   is_value && !prefix && node.source != 0 ? hints.take("offsets_of") : nullptr) {
      node = offsets(*of, element, node.source, place);
    } else {
      add_records(node, hints, place);
    }
    return prefix ? group_of(std::move(*prefix), std::move(node)) : node;
  }

  uint8_t count_variable(const Token& word, const TreePlace& place, const LayoutHints& hints) {
    const size_t index = fields_.list().find_integer(word, place.name.scope, "a count");
    if (!hints.has("offsets_of")) fields_.imply(index, place);
    return fields_.variable_of(index, word);
  }

  Node offsets(const Hint& of, const TypeExpression& element, uint8_t count,
               const TreePlace& place) {
    const Token& array = value_of(of, "items");
    Node node = number(element.value);
    node.op = Op::offsets;
    node.source = count;
    node.variable = fields_.new_variable(array);
    offsets_[FieldName{place.name.scope}.member(array).path] = node.variable;
    return node;
  }

  Node flattened(const TypeExpression& array, const TreePlace& place) {
    const size_t begin = fields_.list().size();
    Node group{.op = Op::group};
    std::vector<Condition> none;
    for (uint32_t i = 0; i < array.fixed_count; ++i) {
      group.children.push_back(
          field(*array.inner, place.with(place.name.element(std::to_string(i))), none));
    }
    fields_.list().mark_siblings(begin, array.fixed_count);
    return group;
  }

  void add_records(Node& array, LayoutHints& hints, const TreePlace& place) {
    const size_t first = fields_.list().size();
    const TreePlace inside = fields_.open_record(array, place, place.name.element(""));
    std::vector<Condition> none;
    array.children.push_back(field(*hints.core().inner, inside, none));
    if (selectors_.contains(inside.record)) add_key(array, inside, selectors_[inside.record]);
    if (offsets_.contains(place.name.path)) array.second_source = offsets_[place.name.path];
    const Hint* until = array.length == Length::rest ? hints.take("until") : nullptr;
    if (until == nullptr) return;
    const Token& end = value_of(*until, "0");
    if (first == fields_.list().size() || !is_whole_number(fields_.list().all()[first].field) ||
        schema::is_varint(fields_.value(first))) {
      end.fail("a record must start with an integer of fixed width for its array to end at one");
    }
    const Node& lead = fields_.value(first);
    array.length = Length::terminated;
    array.encoding = lead.encoding;
    array.type = lead.type;
    array.bits = lead.bits;
    array.bias = lead.bias;
    array.constant = lead.bias == 0 ? tag_number(end, fields_.list().all()[first].field)
                                    : read_bits(end, end.text);
  }

  TreeFields& fields_;
  bool msb_first_;
  bool big_endian_;
  /// Whether the message may end inside a byte.
  bool unaligned_ = false;
  /// By record, the variable that picks its case.
  std::map<size_t, uint8_t> selectors_;
  /// By an array's path, the variable of its offsets.
  std::map<std::string, uint8_t> offsets_;
};

}  // namespace

schema::Kind lay_out_serialised(const Member& message, const Defaults& defaults,
                                size_t& fields_left) {
  const bool msb_first = defaults.msb_first.value_or(defaults.big_endian);
  TreeFields fields(fields_left);
  const bool is_structure = LayoutHints(*message.type).core().is == TypeExpression::Is::structure;
  const TreePlace place{{is_structure ? "" : message.name.text, "", &message.name}};
  const Format format = message.type->names_format ? Format::stream : defaults.format;
  Node root =
      StreamLayout(fields, msb_first, defaults.big_endian).message(*message.type, format, place);
  return fields.finish(std::move(root), msb_first, message.name);
}

}  // namespace snaprelay::config::compiler
