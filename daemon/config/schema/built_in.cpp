#include "config/schema/built_in.hpp"

#include <charconv>
#include <map>

namespace snaprelay::config::compiler {
namespace {

using schema::Encoding;

struct NewerType {
  std::string_view name;
  /// The type of version 1 that holds its values.
  std::string_view like;
  BuiltIn traits;
};

const NewerType kNewerTypes[] = {
    {"varint", "u32", {.encoding = Encoding::varint}},
    {"varint64", "u64", {.encoding = Encoding::varint}},
    {"zigzag", "i32", {.encoding = Encoding::zigzag}},
    {"zigzag64", "i64", {.encoding = Encoding::zigzag}},
    {"string", "bytes", {}},
    {"align", "u8", {.padding = true}},
    {"any", "bytes", {.encoding = Encoding::any, .foreign = true}},
    {"bool", "u1", {.boolean = true, .foreign = true}},
    {"uint32", "u32", {.foreign = true}},
    {"uint64", "u64", {.foreign = true}},
    {"int32", "i32", {.foreign = true}},
    {"int64", "i64", {.foreign = true}},
    {"sint32", "i32", {.encoding = Encoding::zigzag, .foreign = true}},
    {"sint64", "i64", {.encoding = Encoding::zigzag, .foreign = true}},
    {"fixed32", "u32", {.fixed_width = true, .foreign = true}},
    {"fixed64", "u64", {.fixed_width = true, .foreign = true}},
    {"sfixed32", "i32", {.fixed_width = true, .foreign = true}},
    {"sfixed64", "i64", {.fixed_width = true, .foreign = true}},
    {"float", "f32", {.foreign = true}},
    {"double", "f64", {.foreign = true}},
};

/// Our words for a type of C, C# or an engine; empty if it is not one.
std::string our_spelling(const std::string& foreign) {
  static const std::map<std::string, std::string> kSpellings = {{"bool", "u8"},
                                                                {"byte", "u8"},
                                                                {"char", "bytes"},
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
  return reserved_type(name, false) ? name : "";
}

}  // namespace

std::optional<schema::Field> reserved_type(std::string_view spelling, bool big_endian) {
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

std::optional<BuiltIn> built_in_type(std::string_view spelling, bool big_endian) {
  std::string name = lower(spelling);
  BuiltIn type;
  const bool half = name == "f16" || name == "f16le" || name == "f16be";
  if (half) name[0] = 'u';
  for (const NewerType& newer : kNewerTypes) {
    if (newer.name != name) continue;
    type = newer.traits;
    name = newer.like;
  }
  const std::optional<schema::Field> field = reserved_type(name, big_endian);
  if (!field) return std::nullopt;
  type.field = *field;
  type.field.half = half;
  return type;
}

void fail_unknown_type(const Token& name, const yaml::Words& defined) {
  if (is_number_word(name))
    name.fail("expected a type; a field is one line, such as \"type: u8 tag=1\"");
  const std::string spelling = our_spelling(name.text);
  yaml::Words known = {"u8",  "u16", "u32", "u64",    "i8",     "i16",    "i32",  "i64",
                       "f16", "f32", "f64", "varint", "zigzag", "string", "bytes"};
  known.insert(known.end(), defined.begin(), defined.end());
  name.fail(
      "unknown type " + quote(name.text) +
      (spelling.empty() ? suggest(name.text, known) : "; did you mean " + quote(spelling) + "?"));
}

void fail_foreign_type(const Token& name) {
  const std::string spelling = our_spelling(name.text);
  name.fail("unknown type " + quote(name.text) +
            (spelling.empty() ? "" : "; did you mean " + quote(spelling) + "?") +
            " (the name is for Protobuf and MessagePack; \"format\" chooses those)");
}

}  // namespace snaprelay::config::compiler
