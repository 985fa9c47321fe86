#include "schema/protobuf.hpp"

namespace snaprelay::schema::protobuf {
namespace {

class MessageSplitter {
 public:
  explicit MessageSplitter(RecordWriter& tables) : tables_(tables) {}

  /// Children are met in their order. A field that none of those still to come has is unknown.
  bool message(const Node& node, const uint8_t* at, const uint8_t* end, uint8_t* record) {
    const Node* next = node.children.data();
    const Node* const last = next + node.children.size();
    UnknownRun unknown;
    while (at != end) {
      const uint8_t* start = at;
      WireField field;
      if (!take_field(at, end, field)) {
        return tables_.fail(node, "is not Protobuf with every varint in its shortest form");
      }
      const Node* child = next;
      while (child != last && child->number != field.number()) ++child;
      if (child == last) {
        unknown = {{unknown.count == 0 ? start : unknown.bytes.data(), at}, unknown.count + 1};
        if (!tables_.step(node, last - next)) return false;
        continue;
      }
      if (child->place.wire_tag != field.tag) return tables_.fail(*child, "has another wire type");
      for (; next != child; ++next) mark_absent(*next, record);
      ++next;
      if (unknown.count != 0) {
        add_marks(child->place, record, kAfterUnknown);
        if (!tables_.keep_unknown(node, record, unknown)) return false;
        unknown = {};
      }
      if (!(child->op == Op::array ? repeated(*child, field.value, at, end, record)
                                   : single(*child, field.value, at, record))) {
        return false;
      }
    }
    for (; next != last; ++next) mark_absent(*next, record);
    if (unknown.count == 0) return true;
    add_marks(node.place, record, kEndsWithUnknown);
    return tables_.keep_unknown(node, record, unknown);
  }

 private:
  static void mark_absent(const Node& node, uint8_t* record) {
    if (node.writes_zero) add_marks(node.place, record, kUnusualZero);
  }

  bool single(const Node& node, uint64_t value, const uint8_t* end, uint8_t* record) {
    if (node.op == Op::group) {
      add_marks(node.place, record, kPresent);
    } else if (value == 0 && !node.writes_zero) {
      add_marks(node.place, record, kUnusualZero);
    }
    return content(node, value, end, record);
  }

  bool content(const Node& node, uint64_t value, const uint8_t* end, uint8_t* record) {
    if (node.op == Op::number) return number(node, value, record);
    const uint8_t* at = end - value;
    if (node.op == Op::text) return tables_.store_text(node, record, {at, end});
    if (node.encoding != Encoding::packed) return message(node, at, end, record);
    for (const Node& child : node.children) {
      if (!packed_number(child, at, end, record)) return false;
    }
    return at == end || tables_.fail(node, "has more numbers");
  }

  bool number(const Node& node, uint64_t raw, uint8_t* record) {
    const uint64_t value = decode_number(node, raw);
    store_column(node.place, record, value);
    return in_range(node.place, value) || tables_.fail(node, "has a value outside its type");
  }

  bool packed_number(const Node& node, const uint8_t*& at, const uint8_t* end, uint8_t* record) {
    uint64_t raw = 0;
    if (!take_value(wire_type(node), at, end, raw)) return tables_.fail(node, "is cut off");
    return number(node, raw, record);
  }

  /// Takes the elements that follow this one, too.
  bool repeated(const Node& array, uint64_t value, const uint8_t*& at, const uint8_t* end,
                uint8_t* parent) {
    const Node& element = array.children[0];
    if (array.encoding == Encoding::packed) {
      if (value == 0) add_marks(array.place, parent, kUnusualZero);
      for (const uint8_t* inside = at - value; inside != at;) {
        uint8_t* record = tables_.add_element(array, parent);
        if (record == nullptr || !packed_number(element, inside, at, record)) return false;
      }
      return true;
    }
    while (true) {
      uint8_t* record = tables_.add_element(array, parent);
      if (record == nullptr || !content(element, value, at, record)) return false;
      const uint8_t* ahead = at;
      WireField field;
      if (!take_field(ahead, end, field) || field.tag != array.place.wire_tag) return true;
      at = ahead;
      value = field.value;
    }
  }

  RecordWriter& tables_;
};

}  // namespace

bool split(const Node& message, Bytes bytes, uint8_t* record, RecordWriter& tables) {
  const size_t unknown_before = tables.unknown_bytes();
  add_marks(message.place, record, kPresent);
  if (!MessageSplitter(tables).message(message, bytes.data(), bytes.data() + bytes.size(),
                                       record)) {
    return false;
  }
  return bytes.empty() || tables.unknown_bytes() - unknown_before < bytes.size() ||
         tables.fail(message, "has none of its fields");
}

}  // namespace snaprelay::schema::protobuf
