#include "config/schema/types.hpp"

#include <algorithm>

#include "config/input/units.hpp"
#include "config/schema/layout_hints.hpp"

namespace snaprelay::config::compiler {
namespace {

constexpr size_t kNeverFlat = schema::kMaxFieldsPerSchema + 1;
/// Used or not, and with aliases expanded.
constexpr size_t kMaxTypeExpressions = 8 * schema::kMaxFieldsPerSchema;

// A short fixed array becomes fields, so that each element has a model of its own. Inside a record
// longer ones do too, since fields follow their entity and a child table's records do not.
constexpr size_t kFlatMessageFields = 32;
constexpr size_t kFlatRecordFields = 128;

uint32_t fixed_length(const Token& word) {
  const int64_t length = word.parse(parse_integer, word.text);
  if (length < 1 || length > int64_t{kMaxFrameBytes}) {
    word.fail("a length must be from 1 to " + std::to_string(kMaxFrameBytes));
  }
  return static_cast<uint32_t>(length);
}

void inherit(const TypeExpression& inner, TypeExpression& outer) {
  outer.depth = std::max(outer.depth, inner.depth + 1);
  outer.has_structure |= inner.has_structure;
  outer.needs_serialisation |= inner.needs_serialisation;
  outer.may_be_serialised |= inner.may_be_serialised;
  outer.names_format |= inner.names_format;
}

[[noreturn]] void fail_too_deep(const Token& word) {
  word.fail("types are nested more than " + std::to_string(kMaxTypeDepth) + " deep");
}

}  // namespace

bool is_flattened(const TypeExpression& array, bool in_array) {
  return in_array ? array.flat_fields <= kFlatRecordFields
                  : array.flat_fields <= kFlatMessageFields && !array.has_structure;
}

void expect_stream_type(const TypeExpression& value) {
  const std::string& name = value.word.text;
  if (value.value.foreign) fail_foreign_type(value.word);
  if (value.unsized)
    value.word.fail(name + " needs a length, as in " + name + "[16] or " + name + "[rest]");
}

TypeTable::TypeTable(const std::vector<yaml::Entry>& named, const Defaults& defaults,
                     ImportedTypes* imported)
    : defaults_(defaults), imported_(imported) {
  std::vector<Token> names;
  for (const yaml::Entry& entry : named) {
    const Token name = parse_line(entry.key).name;
    if (reserved_type(name.text, false)) name.fail(quote(name.text) + " is a built-in type");
    if (!named_.emplace(name.text, Named{entry}).second) {
      name.fail("type " + quote(name.text) + " is defined twice");
    }
    names.push_back(name);
  }
  // A mistake in a type that nothing uses yet is still a mistake.
  for (const Token& name : names) find(name);
}

Member TypeTable::read_member(const yaml::Entry& entry) {
  const Line left = parse_line(entry.key);
  for (const Hint& hint : left.hints) {
    // A struct that is written out has no line of its own for these.
    if (!entry.value.is_map() ||
        std::count(kLayoutHintWords.begin(), kLayoutHintWords.end(), hint.name.text) == 0) {
      hint.name.fail("a name is one word; the type and hints go after the colon");
    }
  }
  if (++open_members_ > kMaxTypeDepth) fail_too_deep(left.name);
  if (entry.value.is_empty() || entry.value.is_list()) {
    left.name.fail(quote(left.name.text) +
                   " needs a type, such as u32, or fields of its own as \"name: type\" lines");
  }
  const TypeExpression* type = entry.value.is_map()
                                   ? in_arrays(read_structure(entry.value), left.lengths)
                                   : read_type_line(entry.value, left.lengths);
  --open_members_;
  return {left.name, hinted(type, left.name, left.hints)};
}

const TypeExpression* TypeTable::read_structure(const yaml::Node& node) {
  std::vector<Member> members;
  for (const yaml::Entry& entry : node.entries()) members.push_back(read_member(entry));
  if (members.empty()) node.fail("a struct needs at least one field");
  return structure(std::move(members), node.position(), false);
}

const TypeExpression* TypeTable::structure(std::vector<Member> members, const Position& position,
                                           bool is_protobuf) {
  TypeExpression type{TypeExpression::Is::structure, {"", position}};
  type.flat_fields = 0;
  type.has_structure = true;
  type.is_protobuf = type.names_format = type.needs_serialisation = is_protobuf;
  for (const Member& member : members) {
    type.flat_fields =
        std::min(kNeverFlat, type.flat_fields + std::max<size_t>(member.type->flat_fields, 1));
    inherit(*member.type, type);
  }
  type.flat_fields = std::max<size_t>(type.flat_fields, 1);
  type.members = std::move(members);
  return keep(std::move(type));
}

const TypeExpression* TypeTable::read_type_line(const yaml::Node& node,
                                                std::vector<Token> lengths) {
  Line line = parse_line(node);
  lengths.insert(lengths.end(), line.lengths.begin(), line.lengths.end());
  const TypeExpression* type = find(line.name);
  if (type->unsized && !named_.contains(line.name.text) && !lengths.empty()) {
    // The last length is the string's own.
    TypeExpression string = *type;
    string.unsized = false;
    const Token length = lengths.back();
    lengths.pop_back();
    if (is_number_word(length)) string.value.field.size_bytes = fixed_length(length);
    type = keep(std::move(string));
    if (!is_number_word(length)) {
      TypeExpression counted = *in_arrays(type, {length});
      counted.ends_with_zero = lower(line.name.text) == "string" && lower(length.text) == "zero";
      counted.needs_serialisation |= counted.ends_with_zero;
      type = keep(std::move(counted));
    }
  }
  return hinted(in_arrays(type, lengths), line.name, std::move(line.hints));
}

const TypeExpression* TypeTable::hinted(const TypeExpression* inner, const Token& word,
                                        std::vector<Hint> hints) {
  if (hints.empty()) return inner;
  TypeExpression type{TypeExpression::Is::hinted, word};
  type.inner = inner;
  type.flat_fields = inner->flat_fields;
  inherit(*inner, type);
  for (Hint& hint : hints) {
    const std::string& name = hint.name.text;
    const bool is_layout = std::count(kLayoutHintWords.begin(), kLayoutHintWords.end(), name) != 0;
    if (name == "key") type.flat_fields = kNeverFlat;
    type.needs_serialisation |= is_layout;
    type.names_format |= name == "protobuf" || name == "msgpack";
    for (const Hint& earlier : type.layout_hints) {
      if (earlier.name.text == name) hint.name.fail(quote(name) + " is given twice");
    }
    (is_layout ? type.layout_hints : type.hints).push_back(std::move(hint));
  }
  return keep(std::move(type));
}

const TypeExpression* TypeTable::built_in(const Token& name) {
  const std::optional<BuiltIn> value = built_in_type(name.text, defaults_.big_endian);
  if (!value) return nullptr;
  TypeExpression type{TypeExpression::Is::value, name, *value};
  const schema::Field& field = value->field;
  type.unsized = field.type == schema::Type::bytes;
  type.may_be_serialised = lower(name.text) == "string";
  // A fixed layout takes the order of a bit field's bits from its byte order.
  const bool against_bit_order = field.bit_width % 8 != 0 &&
                                 field.big_endian != defaults_.msb_first.value_or(field.big_endian);
  type.needs_serialisation =
      value->encoding != schema::Encoding::plain || value->padding || against_bit_order;
  return keep(std::move(type));
}

const TypeExpression* TypeTable::find(const Token& name) {
  const auto found = named_.find(name.text);
  if (found == named_.end()) {
    if (const TypeExpression* type = built_in(name)) return type;
    if (const TypeExpression* type = imported_ != nullptr ? imported_->find(name, *this) : nullptr)
      return type;
    yaml::Words defined = imported_ != nullptr ? imported_->names() : yaml::Words{};
    for (const auto& named : named_) defined.emplace_back(named.first);
    fail_unknown_type(name, defined);
  }
  Named& named = found->second;
  if (named.type == nullptr) {
    if (named.being_read) name.fail("type " + quote(name.text) + " contains itself");
    named.being_read = true;
    named.type = read_member(named.entry).type;
  }
  return named.type;
}

const TypeExpression* TypeTable::in_arrays(const TypeExpression* element,
                                           const std::vector<Token>& lengths) {
  for (auto length = lengths.rbegin(); length != lengths.rend(); ++length) {
    TypeExpression array{TypeExpression::Is::array, *length};
    array.inner = element;
    inherit(*element, array);
    array.flat_fields = kNeverFlat;
    if (length->text.empty() || lower(length->text) == "rest") {
      array.count = schema::Count::rest;
    } else if (is_number_word(*length)) {
      array.fixed_count = fixed_length(*length);
      array.flat_fields = std::min(kNeverFlat, array.fixed_count * element->flat_fields);
    } else {
      array.count = schema::Count::counted;
      if (reserved_type(length->text, false)) array.prefix = find(*length);
      array.may_be_serialised |= array.prefix == nullptr && built_in_type(length->text, false);
    }
    element = keep(std::move(array));
  }
  return element;
}

const TypeExpression* TypeTable::keep(TypeExpression type) {
  if (type.depth > kMaxTypeDepth) fail_too_deep(type.word);
  if (types_.size() == kMaxTypeExpressions) {
    type.word.fail("the schema is too large: it may have " +
                   std::to_string(schema::kMaxFieldsPerSchema) + " fields");
  }
  return &types_.emplace_back(std::move(type));
}

}  // namespace snaprelay::config::compiler
