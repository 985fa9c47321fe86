#include "config/schema/types.hpp"

#include <algorithm>
#include <charconv>

#include "config/input/units.hpp"

namespace snaprelay::config::compiler {
namespace {

constexpr size_t kNeverFlat = schema::kMaxFieldsPerSchema + 1;
/// Used or not, and with aliases expanded.
constexpr size_t kMaxTypeExpressions = 8 * schema::kMaxFieldsPerSchema;

/// u1 to u64, i1 to i64, f32 and f64, each perhaps ending in "le" or "be"; and bytes.
std::optional<schema::Field> built_in_type(std::string_view spelling, bool big_endian) {
  const std::string name = lower(spelling);
  schema::Field field;
  if (name == "bytes") {
    field.type = schema::Type::bytes;
    field.size_bytes = 1;
    return field;
  }
  if (name.size() < 2) return std::nullopt;
  unsigned bits = 0;
  const char* end = name.data() + name.size();
  const std::string_view order(std::from_chars(name.data() + 1, end, bits).ptr, end);
  if (bits == 0 || bits > 64 || !(order.empty() || order == "le" || order == "be")) {
    return std::nullopt;
  }
  field.big_endian = order.empty() ? big_endian : order == "be";
  if (name[0] == 'f' && (bits == 32 || bits == 64)) {
    field.type = schema::Type::floating;
    field.size_bytes = bits / 8;
    return field;
  }
  if (name[0] != 'u' && name[0] != 'i') return std::nullopt;
  field.type = name[0] == 'u' ? schema::Type::unsigned_integer : schema::Type::signed_integer;
  field.bit_width = static_cast<uint8_t>(bits);
  return field;
}

/// Our words for a type of C, C# or an engine; empty if it is not one.
std::string our_spelling(const std::string& foreign) {
  static const std::map<std::string, std::string> kSpellings = {{"bool", "u8"},
                                                                {"byte", "u8"},
                                                                {"char", "bytes"},
                                                                {"string", "bytes[LENGTH]"},
                                                                {"short", "i16"},
                                                                {"ushort", "u16"},
                                                                {"int", "i32"},
                                                                {"uint", "u32"},
                                                                {"long", "i64"},
                                                                {"ulong", "u64"},
                                                                {"sbyte", "i8"},
                                                                {"half", "f16"},
                                                                {"vec2", "f32[2]"},
                                                                {"vec3", "f32[3]"},
                                                                {"vector2", "f32[2]"},
                                                                {"vector3", "f32[3]"},
                                                                {"quat", "f32[4] quaternion"},
                                                                {"quaternion", "f32[4] quaternion"},
                                                                {"float", "f32"},
                                                                {"double", "f64"},
                                                                {"float32", "f32"},
                                                                {"float64", "f64"}};
  std::string name = lower(foreign);
  if (const auto found = kSpellings.find(name); found != kSpellings.end()) return found->second;
  if (name.ends_with("_t")) name.resize(name.size() - 2);
  if (name.starts_with("uint")) name.erase(1, 3);
  if (name.starts_with("int")) name.erase(1, 2);
  if (name.starts_with('s')) name[0] = 'i';
  return built_in_type(name, false) ? name : "";
}

bool is_number_word(const Token& word) {
  return !word.text.empty() &&
         (word.text[0] == '-' || (word.text[0] >= '0' && word.text[0] <= '9'));
}

uint32_t fixed_length(const Token& word) {
  const int64_t length = word.parse(parse_integer, word.text);
  if (length < 1 || length > int64_t{kMaxFrameBytes}) {
    word.fail("a length must be from 1 to " + std::to_string(kMaxFrameBytes));
  }
  return static_cast<uint32_t>(length);
}

[[noreturn]] void fail_too_deep(const Token& word) {
  word.fail("types are nested more than " + std::to_string(kMaxTypeDepth) + " deep");
}

}  // namespace

TypeTable::TypeTable(const std::vector<yaml::Entry>& named, bool big_endian)
    : big_endian_(big_endian) {
  std::vector<Token> names;
  for (const yaml::Entry& entry : named) {
    const Token name = parse_line(entry.key).name;
    if (built_in_type(name.text, false)) name.fail(quote(name.text) + " is a built-in type");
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
  if (!left.hints.empty()) {
    left.hints[0].name.fail("a name is one word; the type and hints go after the colon");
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
  return {left.name, type};
}

const TypeExpression* TypeTable::read_structure(const yaml::Node& node) {
  TypeExpression type{TypeExpression::Is::structure};
  type.word.position = node.position();
  type.flat_fields = 0;
  type.has_structure = true;
  for (const yaml::Entry& entry : node.entries()) {
    const Member& member = type.members.emplace_back(read_member(entry));
    type.flat_fields = std::min(kNeverFlat, type.flat_fields + member.type->flat_fields);
    type.depth = std::max(type.depth, member.type->depth + 1);
  }
  if (type.members.empty()) node.fail("a struct needs at least one field");
  return keep(std::move(type));
}

const TypeExpression* TypeTable::read_type_line(const yaml::Node& node,
                                                std::vector<Token> lengths) {
  Line line = parse_line(node);
  lengths.insert(lengths.end(), line.lengths.begin(), line.lengths.end());
  const TypeExpression* type = find(line.name);
  if (lower(line.name.text) == "bytes") {
    if (lengths.empty()) line.name.fail("bytes needs a length, as in bytes[16] or bytes[rest]");
    if (is_number_word(lengths.back())) {
      TypeExpression string = *type;
      string.value.size_bytes = fixed_length(lengths.back());
      lengths.pop_back();
      type = keep(std::move(string));
    }
  }
  type = in_arrays(type, lengths);
  if (line.hints.empty()) return type;

  TypeExpression hinted{TypeExpression::Is::hinted, line.name};
  hinted.inner = type;
  hinted.hints = std::move(line.hints);
  const bool keyed = std::any_of(hinted.hints.begin(), hinted.hints.end(),
                                 [](const Hint& hint) { return hint.name.text == "key"; });
  hinted.flat_fields = keyed ? kNeverFlat : type->flat_fields;
  hinted.depth = type->depth + 1;
  hinted.has_structure = type->has_structure;
  return keep(std::move(hinted));
}

const TypeExpression* TypeTable::find(const Token& name) {
  if (std::optional<schema::Field> value = built_in_type(name.text, big_endian_)) {
    return keep({TypeExpression::Is::value, name, *value});
  }
  const auto found = named_.find(name.text);
  if (found == named_.end()) {
    // These are newer than version 1, whose files may have their own types by such names.
    if (const std::string word = lower(name.text);
        word == "f16" || word == "f16le" || word == "f16be") {
      schema::Field half =
          built_in_type("u" + word.substr(1), big_endian_).value_or(schema::Field{});
      half.half = true;
      return keep({TypeExpression::Is::value, name, half});
    }
    if (is_number_word(name))
      name.fail("expected a type; a field is one line, such as \"type: u8 tag=1\"");
    const std::string spelling = our_spelling(name.text);
    yaml::Words known = {"u8",  "u16", "u32", "u64", "i8",   "i16",
                         "i32", "i64", "f32", "f64", "bytes"};
    for (const auto& named : named_) known.emplace_back(named.first);
    name.fail(
        "unknown type " + quote(name.text) +
        (spelling.empty() ? suggest(name.text, known) : "; did you mean " + quote(spelling) + "?"));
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
    array.depth = element->depth + 1;
    array.has_structure = element->has_structure;
    array.flat_fields = kNeverFlat;
    if (length->text.empty() || lower(length->text) == "rest") {
      array.count = schema::Count::rest;
    } else if (is_number_word(*length)) {
      array.fixed_count = fixed_length(*length);
      array.flat_fields = std::min(kNeverFlat, array.fixed_count * element->flat_fields);
    } else {
      array.count = schema::Count::counted;
      if (built_in_type(length->text, false)) array.prefix = find(*length);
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
