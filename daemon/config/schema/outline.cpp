#include "config/schema/outline.hpp"

#include <algorithm>
#include <numeric>

#include "base/assert.hpp"
#include "config/schema/layout_hints.hpp"
#include "schema/msgpack.hpp"

namespace snaprelay::config::compiler {
namespace {

using schema::Encoding;
using schema::Format;
using schema::Node;
using schema::Op;

std::string type_word(const schema::Field& field) {
  if (field.type == schema::Type::bytes) return "bytes[" + std::to_string(field.size_bytes) + "]";
  const char* letter = field.half || field.type == schema::Type::floating ? "f"
                       : field.type == schema::Type::signed_integer       ? "i"
                                                                          : "u";
  return letter + std::to_string(schema::width_bits(field)) + (field.big_endian ? "be" : "");
}

std::string tag_hint(const schema::Kind& kind, schema::Field field) {
  if (!schema::is_integer(field) || field.offset_bytes < kind.tag_offset_bytes) return "";
  field.offset_bytes -= kind.tag_offset_bytes;
  if (field.offset_bytes + field.size_bytes > kind.tag.size()) return "";
  if (!kind.tag_mask.empty() && schema::load_bits(field, kind.tag_mask.data()) == 0) return "";
  return " tag=" + std::to_string(schema::load_bits(field, kind.tag.data()));
}

void add_fixed_fields(const schema::Kind& kind, size_t index, OutlineLine& record) {
  const std::vector<schema::Field>& fields = kind.tables[index].fields;
  std::vector<size_t> order(fields.size());
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](size_t at) {
    return std::pair(fields[at].offset_bytes,
                     fields[at].big_endian ? -fields[at].bit_shift : +fields[at].bit_shift);
  };
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) { return place(a) < place(b); });
  for (const size_t at : order) {
    record.members.push_back({fields[at].name, type_word(fields[at]), "",
                              index == 0 ? tag_hint(kind, fields[at]) : "", index, at, 1});
  }
}

void add_fixed_tables(const schema::Kind& kind, std::optional<uint16_t> parent,
                      OutlineLine& record) {
  for (size_t index = 0; index < kind.tables.size(); ++index) {
    const schema::Table& table = kind.tables[index];
    if (table.parent != parent) continue;
    const bool is_fixed = table.count == schema::Count::fixed;
    const auto is_child = [&](const schema::Table& other) { return other.parent == index; };
    if (is_fixed && table.fixed_count == 1 && !table.key &&
        std::none_of(kind.tables.begin(), kind.tables.end(), is_child)) {
      add_fixed_fields(kind, index, record);
      continue;
    }
    OutlineLine array{.name = table.name.empty() ? "records" : table.name,
                      .length = is_fixed ? "[" + std::to_string(table.fixed_count) + "]" : "[rest]",
                      .counted = table.count == schema::Count::counted ? &table : nullptr};
    add_fixed_fields(kind, index, array);
    add_fixed_tables(kind, index, array);
    record.members.push_back(std::move(array));
  }
}

class TreeOutline {
 public:
  explicit TreeOutline(const schema::Kind& kind) : kind_(kind) {}

  OutlineLine line(const Node& node, Format format) const {
    if (node.op == Op::protobuf || node.op == Op::msgpack) {
      OutlineLine body = line(node.children[0], schema::format_inside(node, format));
      body.layout_hints += node.op == Op::protobuf ? " protobuf" : " msgpack";
      return body;
    }
    SNAPRELAY_ASSERT(node.op <= Op::array);
    if (node.op == Op::array) return array(node, format);
    if (node.op != Op::group) return value(node, format);
    if (node.encoding != Encoding::packed) return structure(node, format);
    OutlineLine tuple = value(node.children[0], format);
    tuple.fields = node.children.size();
    tuple.length = "[" + std::to_string(tuple.fields) + "]";
    return tuple;
  }

 private:
  OutlineLine value(const Node& node, Format format) const {
    OutlineLine result{.table = node.place.table, .field = node.place.field, .fields = 1};
    if (node.writes_zero) result.layout_hints += " always";
    if (node.op == Op::text) {
      result.type = node.encoding == Encoding::any ? "any" : "string";
      result.layout_hints += " inline=" + std::to_string(node.capacity);
      if (node.is_key) result.layout_hints += " key";
      return result;
    }
    const std::string bits = std::to_string(node.bits);
    const bool is_signed = node.type == schema::Type::signed_integer;
    // What a fixed32 holds is a guess, which the column's type may have corrected.
    const bool is_fixed = format == Format::protobuf && node.encoding == Encoding::plain;
    const schema::Type type =
        is_fixed ? kind_.tables[result.table].fields[result.field].type : node.type;
    result.type = type == schema::Type::floating      ? "f" + bits
                  : format != Format::protobuf        ? (is_signed ? "i" : "u") + bits
                  : is_fixed                          ? "sfixed" + bits
                  : node.encoding == Encoding::zigzag ? "sint" + bits
                                                      : (is_signed ? "int" : "uint") + bits;
    if (node.usual_form != schema::msgpack::kUsual) {
      result.layout_hints +=
          " as=" + std::string(kNumberFormWords[node.usual_form - schema::msgpack::kShortest]);
    }
    return result;
  }

  OutlineLine array(const Node& node, Format format) const {
    OutlineLine result = line(node.children.back(), format);
    if (result.layout_hints.find(" map=") != std::string::npos) result = {.type = "any"};
    result.length = "[]" + result.length;
    result.starts_record = true;
    if (node.children.size() == 2)
      result.layout_hints += " map=" + line(node.children[0], format).type;
    if (format == Format::protobuf && node.encoding != Encoding::packed &&
        node.children[0].op == Op::number) {
      result.layout_hints += " unpacked";
    }
    return result;
  }

  OutlineLine structure(const Node& node, Format format) const {
    OutlineLine result;
    for (size_t index = 0; index < node.children.size(); ++index) {
      const Node& child = node.children[index];
      OutlineLine member = line(child, format);
      member.name = child.op > Op::array ? "body" : schema::default_name(node, index, format);
      if (format == Format::protobuf)
        member.layout_hints += " field=" + std::to_string(child.number);
      if (!child.key.empty()) member.layout_hints += key_hint(child.key);
      result.members.push_back(std::move(member));
    }
    // Only ever seen empty.
    if (result.members.empty()) result.type = format == Format::protobuf ? "bytes" : "any";
    return result;
  }

  /// Empty for a key that a schema cannot spell; its field then stays unknown.
  static std::string key_hint(Bytes key) {
    const uint8_t* at = key.data();
    schema::msgpack::Item item;
    schema::msgpack::take_item(at, at + key.size(), item);
    if (item.family == schema::msgpack::Family::integer)
      return " field=" + std::to_string(static_cast<int64_t>(item.value));
    const std::string text(at, key.data() + key.size());
    const auto is_plain = [](char c) { return c >= ' ' && c < 0x7f && c != '"'; };
    const bool can_spell = item.family == schema::msgpack::Family::string &&
                           std::all_of(text.begin(), text.end(), is_plain);
    return can_spell ? " field=\"" + text + "\"" : "";
  }

  const schema::Kind& kind_;
};

}  // namespace

OutlineLine outline_of(const schema::Kind& kind) {
  OutlineLine message;
  if (!kind.serialisation) {
    add_fixed_tables(kind, std::nullopt, message);
    return message;
  }
  message = TreeOutline(kind).line(kind.serialisation->root, Format::stream);
  if (message.layout_hints.empty() && message.members.size() == 1)
    return std::move(message.members[0]);
  return message;
}

}  // namespace snaprelay::config::compiler
