#include "config/schema/embedded_layout.hpp"

#include <algorithm>

#include "config/input/units.hpp"
#include "schema/msgpack.hpp"

namespace snaprelay::config::compiler {
namespace {

using schema::Encoding;
using schema::Format;
using schema::Node;
using schema::Op;

class EmbeddedLayout {
 public:
  EmbeddedLayout(Format format, TreeFields& fields) : format_(format), fields_(fields) {}

  Node field(LayoutHints& hints, const TreePlace& place) {
    place.name.check_length();
    const TypeExpression& type = hints.core();
    const size_t begin = fields_.list().size();
    Node node = type.is == TypeExpression::Is::value   ? value(type.value, type.word, place)
                : type.is == TypeExpression::Is::array ? array(hints, place)
                                                       : structure(type, place);
    if (node.op == Op::group && place.record == 0) {
      // A part that is absent lacks what is required inside it, too.
      node.required = hints.take_flag("required") ||
                      std::any_of(node.children.begin(), node.children.end(),
                                  [](const Node& child) { return child.required; });
    }
    hints.take_flag(in_protobuf() ? "protobuf" : "msgpack");
    fields_.add_hints(hints, format_, place, begin);
    hints.expect_all_taken();
    return node;
  }

 private:
  bool in_protobuf() const { return format_ == Format::protobuf; }

  Node plain_field(const TypeExpression& type, const TreePlace& place) {
    LayoutHints hints(type);
    return field(hints, place);
  }

  Node value(const BuiltIn& type, const Token& word, const TreePlace& place) {
    if (type.padding || type.field.half || (in_protobuf() && type.encoding == Encoding::any)) {
      word.fail(std::string(in_protobuf() ? "Protobuf" : "MessagePack") + " has no " +
                quote(word.text));
    }
    if (type.field.type == schema::Type::bytes) {
      const uint32_t size = std::min<uint32_t>(type.field.size_bytes, schema::kMaxInlineTextBytes);
      return fields_.add({.op = Op::text,
                          .encoding = type.encoding,
                          .capacity = size > 1 ? size : kUsualInlineBytes},
                         type.field, place);
    }
    Node node = number_node(type);
    if (!in_protobuf()) {
      node.encoding = Encoding::plain;
      if (type.boolean) node.usual_form = schema::msgpack::kAsBoolean;
    } else if (node.encoding == Encoding::plain && node.type != schema::Type::floating &&
               !type.fixed_width) {
      node.encoding = Encoding::varint;
    }
    return fields_.add(std::move(node), type.field, place);
  }

  struct Labelled {
    const Member* member;
    LayoutHints hints;
    uint32_t number = 0;
    Buffer key;
  };

  Node structure(const TypeExpression& type, const TreePlace& place) {
    const size_t begin = fields_.list().size();
    Node group{.op = Op::group};
    for (Labelled& labelled : label(type.members)) {
      Node child = field(labelled.hints, place.with(place.name.member(labelled.member->name)));
      child.number = labelled.number;
      child.key = std::move(labelled.key);
      group.children.push_back(std::move(child));
    }
    fields_.list().mark_siblings(begin, type.members.size());
    return group;
  }

  /// Gives each member its field number or key, and puts them in the order of the wire.
  std::vector<Labelled> label(const std::vector<Member>& members) const {
    std::vector<Labelled> labelled;
    std::map<std::pair<uint32_t, Buffer>, const Member*> taken;
    uint64_t number = 0;
    for (const Member& member : members) {
      Labelled& added = labelled.emplace_back(Labelled{&member, LayoutHints(*member.type)});
      const Hint* hint = added.hints.take("field");
      const Token& word = hint != nullptr ? value_of(*hint, "3") : member.name;
      if (in_protobuf()) {
        number = hint != nullptr ? read_bits(word, word.text) : number + 1;
        if (number < 1 || number > schema::kMaxFieldNumber)
          word.fail("a field number is from 1 to " + std::to_string(schema::kMaxFieldNumber));
        added.number = number;
      } else {
        added.key = map_key(word, hint != nullptr);
      }
      if (const auto [other, is_new] = taken.emplace(std::pair(added.number, added.key), &member);
          !is_new) {
        word.fail(quote(other->second->name.text) + " already has this " +
                  (in_protobuf() ? "field number" : "key"));
      }
    }
    std::stable_sort(labelled.begin(), labelled.end(),
                     [](const Labelled& a, const Labelled& b) { return a.number < b.number; });
    return labelled;
  }

  static Buffer map_key(const Token& word, bool may_be_number) {
    const std::string_view text = word.text;
    if (text.starts_with('"') && text.size() > 1)
      return schema::msgpack::string_key(text.substr(1, text.size() - 2));
    if (may_be_number && is_number_word(word))
      return schema::msgpack::integer_key(word.parse(parse_integer, text));
    return schema::msgpack::string_key(text);
  }

  Node array(LayoutHints& hints, const TreePlace& place) {
    const TypeExpression& type = hints.core();
    if (type.count == schema::Count::counted) {
      type.word.fail(
          "Protobuf and MessagePack write their own lengths; leave the brackets empty, or leave "
          "them out after a string");
    }
    const LayoutHints element_hints(*type.inner);
    const TypeExpression& element = element_hints.core();
    const Hint* map = type.count == schema::Count::rest ? hints.take("map") : nullptr;
    const bool is_number =
        element.is == TypeExpression::Is::value && element.value.field.type != schema::Type::bytes;
    const bool packed =
        in_protobuf() && !hints.take_flag("unpacked") && is_number && map == nullptr;
    Node node{.op = Op::array, .encoding = packed ? Encoding::packed : Encoding::plain};
    if (is_flattened(type, place.record != 0) && (packed || !in_protobuf())) {
      const size_t begin = fields_.list().size();
      node.op = Op::group;
      for (uint32_t i = 0; i < type.fixed_count; ++i) {
        node.children.push_back(
            plain_field(*type.inner, place.with(place.name.element(std::to_string(i)))));
      }
      fields_.list().mark_siblings(begin, type.fixed_count);
      return node;
    }
    const TreePlace inside = fields_.open_record(node, place, place.name.element(""));
    if (map != nullptr) return entries(std::move(node), *map, *type.inner, inside);
    return wrap(std::move(node), plain_field(*type.inner, inside));
  }

  Node entries(Node array, const Hint& map, const TypeExpression& element,
               const TreePlace& inside) {
    const Token& word = value_of(map, "u32");
    const std::optional<BuiltIn> key_type = built_in_type(word.text, false);
    if (!key_type || key_type->field.type == schema::Type::floating)
      word.fail("a map's keys are integers or strings, as in map=u32 or map=string");
    const size_t first = fields_.list().size();
    Node key =
        value(*key_type, word, inside.with({inside.name.path + ".key", inside.name.scope, &word}));
    fields_.list().all()[first].key = &map;
    Node content = plain_field(element, inside);
    // The value may repeat the map's key, and call that its key.
    if (fields_.key_of(inside.record, first + 1)) fields_.list().all()[first].key = nullptr;
    if (!in_protobuf()) return wrap(wrap(std::move(array), std::move(key)), std::move(content));
    fields_.value(first).writes_zero = true;
    if (content.op <= Op::text) fields_.value(first + 1).writes_zero = true;
    key.number = 1;
    content.number = 2;
    return wrap(std::move(array),
                wrap(wrap({.op = Op::group}, std::move(key)), std::move(content)));
  }

  Format format_;
  TreeFields& fields_;
};

}  // namespace

Node lay_out_embedded(LayoutHints& hints, Format format, TreePlace place, TreeFields& fields) {
  if (format == Format::protobuf && hints.core().is != TypeExpression::Is::structure) {
    place.name.word->fail("a Protobuf message is a struct, and " + quote(place.name.word->text) +
                          " is not");
  }
  place.scope = kForeignScope;
  return wrap({.op = format == Format::protobuf ? Op::protobuf : Op::msgpack},
              EmbeddedLayout(format, fields).field(hints, place));
}

}  // namespace snaprelay::config::compiler
