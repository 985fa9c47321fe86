#include <bit>

#include "schema/protobuf.hpp"

namespace snaprelay::schema::protobuf {
namespace {

class MessageSplitter {
 public:
  MessageSplitter(const uint8_t* end, RecordWriter& tables)
      : outermost_end_(end), tables_(tables) {}

  /// Children are met in their order. A field that none of those still to come has is unknown.
  bool message(const Node& node, const uint8_t* at, const uint8_t* end, uint8_t* record) {
    const Node* next = node.children.data();
    const Node* const last = next + node.children.size();
    UnknownRun unknown;
    while (true) {
      if (unknown.count == 0) at = usual_numbers(next, last, at, end, record);
      if (at == end) break;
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
  /// A short cut with the same result, for fields that have a tag of one byte, a column of four,
  /// and nothing to mark. It does not branch on a varint's length, which no CPU can predict.
  const uint8_t* usual_numbers(const Node*& next, const Node* last, const uint8_t* at,
                               const uint8_t* end, uint8_t* record) const {
    const Node* taken_to = next;
    const uint8_t* const safe_end = outermost_end_;
    for (const Node* node = next; node != last && at != end && safe_end - at >= 8; ++node) {
      const Place& place = node->place;
      uint64_t word = 0;
      std::memcpy(&word, at, sizeof word);
      const auto tag = static_cast<uint8_t>(word);
      if (tag >= 0x80 || place.size_bytes != 4) break;
      if (tag != place.wire_tag) {
        if (node->writes_zero || tag >> 3 == node->number) break;
        continue;
      }
      word >>= 8;
      uint64_t raw = static_cast<uint32_t>(word);
      ptrdiff_t size_bytes = 5;
      if (is_varint(*node)) {
        const uint64_t stops = ~word & 0x8080808080;
        if (stops == 0) break;
        const int top = std::countr_zero(stops);
        word &= stops ^ (stops - 1);
        // A last byte of 0 is padding, or a zero.
        if (word >> (top - 7) == 0) break;
        raw = (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000) |
              (word >> 3 & 0xfe00000) | (word >> 4 & 0x7f0000000);
        if (node->encoding == Encoding::zigzag) raw = (raw >> 1) ^ (0 - (raw & 1));
        if (!in_range(place, raw)) break;
        size_bytes = 2 + top / 8;
      } else if (raw == 0) {
        break;
      }
      if (size_bytes > end - at) break;
      store_word(record + place.offset_bytes, raw);
      at += size_bytes;
      taken_to = node + 1;
    }
    next = taken_to;
    return at;
  }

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

  const uint8_t* outermost_end_;
  RecordWriter& tables_;
};

}  // namespace

bool split(const Node& message, Bytes bytes, uint8_t* record, RecordWriter& tables) {
  const size_t unknown_before = tables.unknown_bytes();
  add_marks(message.place, record, kPresent);
  if (!MessageSplitter(bytes.data() + bytes.size(), tables)
           .message(message, bytes.data(), bytes.data() + bytes.size(), record)) {
    return false;
  }
  return bytes.empty() || tables.unknown_bytes() - unknown_before < bytes.size() ||
         tables.fail(message, "has none of its fields");
}

}  // namespace snaprelay::schema::protobuf
