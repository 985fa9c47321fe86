#include "schema/msgpack.hpp"

namespace snaprelay::schema::msgpack {
namespace {

void mark_form(const Node& node, uint8_t* record, unsigned form) {
  if (form != kUsual) add_marks(node.place, record, form << 1);
}

/// What a marker says of an integer of at most 32 bits in its shortest form.
struct ShortInteger {
  /// With the marker; 0 if it starts something else.
  uint8_t size_bytes = 0;
  /// Takes the value's bits from the top of the eight bytes that start with the marker.
  uint8_t shift = 0;
  uint32_t mask = 0;
  /// Makes a negative number of those bits.
  uint64_t sign = 0;
  /// The range of bits that have no shorter form.
  uint32_t least = 0;
  uint32_t most = 0;
};

constexpr std::array<ShortInteger, 256> kShortIntegers = [] {
  std::array<ShortInteger, 256> table{};
  for (size_t marker = 0; marker < 0x80; ++marker) table[marker] = {1, 56, 0xff, 0, 0, 0xff};
  for (size_t marker = 0xe0; marker <= 0xff; ++marker)
    table[marker] = {1, 56, 0xff, ~0xffULL, 0, 0xff};
  table[kUint8] = {2, 48, 0xff, 0, 0x80, 0xff};
  table[kUint8 + 1] = {3, 40, 0xffff, 0, 0x100, 0xffff};
  table[kUint8 + 2] = {5, 24, 0xffffffff, 0, 0x10000, 0xffffffff};
  table[kInt8] = {2, 48, 0xff, ~0xffULL, 0x80, 0xdf};
  table[kInt8 + 1] = {3, 40, 0xffff, ~0xffffULL, 0x8000, 0xff7f};
  table[kInt8 + 2] = {5, 24, 0xffffffff, ~0xffffffffULL, 0x80000000, 0xffff7fff};
  return table;
}();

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
    return item_value(node, item, record);
  }

 private:
  /// A short cut with the same result, for numbers in their shortest form with a column of four
  /// bytes. It does not branch on an integer's length, which no CPU can predict. Gives how many.
  size_t usual_numbers(std::span<const Node> nodes, bool is_map, uint8_t* record) {
    const uint8_t* const end = end_;
    const uint8_t* taken_to = at_;
    size_t taken = 0;
    for (const Node& node : nodes) {
      if (node.place.size_bytes != 4 || node.usual_form != kUsual) break;
      const uint8_t* at = taken_to;
      if (is_map && !starts_with_key({at, end}, node.key)) break;
      at += is_map ? node.key.size() : 0;
      if (end - at < 8) break;
      uint64_t word = 0;
      std::memcpy(&word, at, sizeof word);
      word = __builtin_bswap64(word);
      if (node.type == Type::floating) {
        if (*at != kFloat32) break;
        store_word(record + node.place.offset_bytes, word >> 24);
        taken_to = at + 5;
      } else {
        const ShortInteger& form = kShortIntegers[*at];
        const uint32_t bits = word >> form.shift & form.mask;
        const uint64_t value = bits | form.sign;
        if (form.size_bytes == 0 || bits - form.least > form.most - form.least ||
            !in_range(node.place, value))
          break;
        store_word(record + node.place.offset_bytes, value);
        taken_to = at + form.size_bytes;
      }
      ++taken;
    }
    at_ = taken_to;
    return taken;
  }

  bool item_value(const Node& node, const Item& item, uint8_t* record) {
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

  static bool starts_with_key(Bytes bytes, const Buffer& key) {
    return !key.empty() && key.size() <= bytes.size() &&
           std::equal(key.begin(), key.end(), bytes.begin());
  }

  /// Children are met in their order. A key that none of those still to come has is unknown.
  bool group(const Node& node, size_t count, bool is_map, uint8_t* record) {
    const Node* next = node.children.data();
    const Node* const last = next + node.children.size();
    UnknownRun unknown;
    for (; count > 0; --count) {
      if (unknown.count == 0) {
        const size_t taken =
            usual_numbers({next, std::min<size_t>(count, last - next)}, is_map, record);
        next += taken;
        count -= taken;
        if (count == 0) break;
      }
      const Node* child = next;
      while (is_map && child != last && !starts_with_key(rest(), child->key)) ++child;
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
