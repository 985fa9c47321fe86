#include "schema/msgpack.hpp"

namespace snaprelay::schema::msgpack {
namespace {

void mark_form(const Node& node, uint8_t* record, unsigned form) {
  if (form != kUsual) add_marks(node.place, record, form << 1);
}

class Splitter {
 public:
  Splitter(Bytes bytes, RecordWriter& tables)
      : at_(bytes.data()), end_(bytes.data() + bytes.size()), tables_(tables) {}

  Bytes rest() const { return {at_, end_}; }
  /// Whether the last group had something in it, and none of that was known.
  bool last_group_was_foreign() const { return foreign_; }

  bool value(const Node& node, uint8_t* record) {
    if (node.encoding == Encoding::any) {
      const uint8_t* start = at_;
      return skip(node) && tables_.store_text(node, record, {start, at_});
    }
    Item item;
    if (!take_item(at_, end_, item)) return tables_.fail(node, "is cut off");
    if (node.op == Op::number && is_plain(node, item)) {
      store_column(node.place, record, item.value);
      return true;
    }
    return other_value(node, item, record);
  }

 private:
  /// The usual case, in which decode() would find the item's own value and the usual form.
  static bool is_plain(const Node& node, const Item& item) {
    if (node.usual_form != kUsual) return false;
    if (node.type == Type::floating) return item.marker == (node.bits == 32 ? kFloat32 : kFloat64);
    return item.family == Family::integer && in_range(node.place, item.value) &&
           (item.value >> 63 == 0 || item.negative == node.place.is_signed) &&
           item.marker == shortest_marker(item.value, item.negative, false);
  }

  bool other_value(const Node& node, const Item& item, uint8_t* record) {
    if (item.family == Family::nil) {
      mark_form(node, record, kIsNil);
      return true;
    }
    if (node.op == Op::number) return number(node, item, record);
    const bool is_text = item.family == Family::string || item.family == Family::binary;
    const bool is_map = item.family == Family::map;
    const bool fits = node.op == Op::text         ? is_text
                      : node.op == Op::group      ? is_map || item.family == Family::array
                      : node.children.size() == 2 ? is_map
                                                  : item.family == Family::array;
    if (!fits) return tables_.fail(node, "has another type");
    if (item.value > rest().size()) return tables_.fail(node, "is cut off");
    const bool second = item.family == Family::binary || (is_map && node.op == Op::group);
    mark_form(node, record, header_width(item) << kWidthShift | (second ? kSecondFamily : 0));
    if (node.op == Op::array) return elements(node, item.value, record);
    if (node.op == Op::group) return group(node, item.value, is_map, record);
    at_ += item.value;
    return tables_.store_text(node, record, {at_ - item.value, at_});
  }

  bool number(const Node& node, const Item& item, uint8_t* record) {
    uint64_t column = 0;
    unsigned form = kUsual;
    if (!decode(node, item, column, form))
      return tables_.fail(node, "has a value outside its type");
    store_column(node.place, record, column);
    mark_form(node, record, form);
    return true;
  }

  bool elements(const Node& array, size_t count, uint8_t* parent) {
    for (; count > 0; --count) {
      uint8_t* record = tables_.add_element(array, parent);
      if (record == nullptr) return false;
      for (const Node& child : array.children) {
        if (!value(child, record)) return false;
      }
    }
    return true;
  }

  bool skip(const Node& node) {
    return skip_value(at_, end_) || tables_.fail(node, "is not MessagePack");
  }

  bool is_next_key(const Buffer& key) const {
    return !key.empty() && key.size() <= rest().size() && std::equal(key.begin(), key.end(), at_);
  }

  /// Children are met in their order. A key that none of those still to come has is unknown.
  bool group(const Node& node, size_t count, bool is_map, uint8_t* record) {
    const Node* next = node.children.data();
    const Node* const last = next + node.children.size();
    UnknownRun unknown;
    for (; count > 0; --count) {
      const Node* child = next;
      while (is_map && child != last && !is_next_key(child->key)) ++child;
      if (child == last) {
        const uint8_t* start = unknown.count == 0 ? at_ : unknown.bytes.data();
        if (!skip(node) || (is_map && !skip(node)) || !tables_.step(node, last - next))
          return false;
        unknown = {{start, at_}, unknown.count + 1};
        continue;
      }
      for (; next != child; ++next) mark_form(*next, record, kAbsent);
      ++next;
      if (unknown.count != 0) {
        add_marks(child->place, record, kAfterUnknown);
        if (!tables_.keep_unknown(node, record, unknown)) return false;
        unknown = {};
      }
      if (is_map) at_ += child->key.size();
      if (!value(*child, record)) return false;
    }
    foreign_ = next == node.children.data() && unknown.count != 0;
    for (; next != last; ++next) mark_form(*next, record, kAbsent);
    if (unknown.count == 0) return true;
    mark_form(node, record, kEndsWithUnknown);
    return tables_.keep_unknown(node, record, unknown);
  }

  const uint8_t* at_;
  const uint8_t* end_;
  RecordWriter& tables_;
  bool foreign_ = false;
};

}  // namespace

bool split(const Node& value, Bytes& bytes, uint8_t* record, RecordWriter& tables) {
  Splitter splitter(bytes, tables);
  if (!splitter.value(value, record)) return false;
  bytes = splitter.rest();
  return value.op != Op::group || !splitter.last_group_was_foreign() ||
         tables.fail(value, "has none of its fields");
}

}  // namespace snaprelay::schema::msgpack
