#include <algorithm>
#include <cstdlib>
#include <utility>

#include "schema/protobuf.hpp"
#include "schema/recognise/survey.hpp"

namespace snaprelay::schema {
namespace {

using protobuf::WireField;
using protobuf::WireType;

/// Teams number their fields from 1, and other bytes that happen to parse do not.
constexpr uint32_t kMaxLikelyFieldNumber = 4095;

/// All that was seen of one field of a message.
struct SeenField {
  uint32_t tag = 0;
  bool repeats = false;
  /// It came with another wire type too, so it stays unknown.
  bool conflicts = false;
  size_t latest_message = SIZE_MAX;
  std::vector<uint64_t> numbers;
  Samples contents;
};

/// In the order in which they are written, which is by number unless a message says otherwise.
std::vector<SeenField> gather_fields(const Samples& messages) {
  std::vector<SeenField> fields;
  for (size_t index = 0; index < messages.size(); ++index) {
    const uint8_t* at = messages[index].data();
    const uint8_t* end = at + messages[index].size();
    size_t place = 0;
    for (WireField field; protobuf::take_field(at, end, field);) {
      const auto same = [&](const SeenField& seen) { return seen.tag >> 3 == field.number(); };
      auto found = std::find_if(fields.begin() + static_cast<ptrdiff_t>(place), fields.end(), same);
      if (found == fields.end()) found = std::find_if(fields.begin(), fields.end(), same);
      if (found == fields.end()) {
        if (fields.size() == kMaxSurveyedValues) break;
        if (place < fields.size() && fields[place].latest_message == index) ++place;
        while (place < fields.size() && fields[place].tag < field.tag) ++place;
        found = fields.insert(fields.begin() + static_cast<ptrdiff_t>(place), {field.tag});
      }
      place = found - fields.begin();
      found->conflicts |= found->tag != field.tag;
      found->repeats |= std::exchange(found->latest_message, index) == index;
      if (field.type() == WireType::delimited) {
        found->contents.emplace_back(at - field.value, at);
      } else {
        found->numbers.push_back(field.value);
      }
    }
  }
  return fields;
}

/// Games' floats lie between 2^-40 and 2^40, and few integers look like those.
bool looks_like_float(uint64_t bits, unsigned width) {
  const uint64_t size = bits & low_mask(width - 1);
  const auto exponent = static_cast<int>(width == 32 ? (size >> 23) - 127 : (size >> 52) - 1023);
  return size == 0 || std::abs(exponent) <= 40;
}

Node number_for(WireType type, const std::vector<uint64_t>& values) {
  const auto all = [&](auto test) { return std::all_of(values.begin(), values.end(), test); };
  if (type != WireType::varint) {
    const uint8_t bits = type == WireType::fixed32 ? 32 : 64;
    const auto floats = std::count_if(values.begin(), values.end(), [&](uint64_t value) {
      return looks_like_float(value, bits);
    });
    const bool is_float = 8 * static_cast<size_t>(floats) >= 7 * values.size();
    return {.type = is_float ? Type::floating : Type::signed_integer, .bits = bits};
  }
  Node node{.encoding = Encoding::varint};
  if (all([](uint64_t value) { return value + (1U << 31) <= UINT32_MAX; })) return node;
  if (all([](uint64_t value) { return value <= UINT32_MAX; })) {
    node.type = Type::unsigned_integer;
  } else {
    node.bits = 64;
  }
  return node;
}

bool is_printable(Bytes text) {
  return std::all_of(text.begin(), text.end(),
                     [](uint8_t byte) { return byte >= ' ' && byte < 0x7f; });
}

/// The numbers in all the samples, if each is a list of that type; `length` is 0 if theirs differ.
bool unpack_numbers(const Samples& lists, WireType type, std::vector<uint64_t>& values,
                    size_t& length) {
  values.clear();
  for (const Bytes& list : lists) {
    const size_t before = values.size();
    for (const uint8_t *at = list.data(), *end = at + list.size(); at != end;) {
      if (!protobuf::take_value(type, at, end, values.emplace_back())) return false;
    }
    const size_t count = values.size() - before;
    length = &list == lists.data() || length == count ? count : 0;
  }
  return true;
}

class ProtobufSurvey {
 public:
  Node message(const Samples& messages, size_t depth) {
    Node group{.op = Op::group};
    for (const SeenField& field : gather_fields(messages)) {
      if (field.conflicts || budget_.values == 0 || (field.repeats && budget_.arrays == 0))
        continue;
      Node& child =
          group.children.emplace_back(field.repeats ? Node{.op = Op::array} : value(field, depth));
      child.number = field.tag >> 3;
      if (field.repeats) {
        --budget_.arrays;
        child.children.push_back(value(field, depth));
        // A record is mostly named by the string that it starts with.
        std::vector<Node>& members = child.children[0].children;
        if (!members.empty() && members[0].op == Op::text &&
            names_records(field.contents, members[0].number)) {
          members[0].is_key = true;
        }
      } else if (child.op == Op::number || child.op == Op::text) {
        const auto is_empty = [](Bytes text) { return text.empty(); };
        child.writes_zero = std::count(field.numbers.begin(), field.numbers.end(), 0) != 0 ||
                            std::any_of(field.contents.begin(), field.contents.end(), is_empty);
      }
    }
    return group;
  }

 private:
  /// Whether neighbouring records always differ in their first field.
  static bool names_records(const Samples& records, uint32_t number) {
    std::string_view previous;
    for (const Bytes record : records) {
      const uint8_t* at = record.data();
      WireField field;
      if (!protobuf::take_field(at, at + record.size(), field) || field.number() != number)
        return false;
      const std::string_view name = as_text({record.data(), at});
      if (std::exchange(previous, name) == name) return false;
    }
    return true;
  }

  Node value(const SeenField& field, size_t depth) {
    --budget_.values;
    const auto type = static_cast<WireType>(field.tag & 7);
    if (type != WireType::delimited) return number_for(type, field.numbers);
    const Samples& contents = field.contents;
    const auto all = [&](auto test) { return std::all_of(contents.begin(), contents.end(), test); };
    if (all([](Bytes bytes) { return bytes.empty(); })) return {.op = Op::group};
    if (depth == kMaxSurveyDepth || all(is_printable)) return text_for(contents);
    if (all(is_protobuf)) return message(contents, depth + 1);
    return packed(field).value_or(text_for(contents));
  }

  std::optional<Node> packed(const SeenField& field) {
    std::vector<uint64_t> values;
    size_t length = 0;
    for (const WireType type : {WireType::fixed32, WireType::fixed64, WireType::varint}) {
      if (!unpack_numbers(field.contents, type, values, length)) continue;
      const Node number = number_for(type, values);
      if (type != WireType::varint && number.type != Type::floating) continue;
      Node list{.op = Op::group, .encoding = Encoding::packed};
      if (length != 0 && length <= std::min(kMaxSurveyedTuple, budget_.values) &&
          (field.contents.size() > 1 || length <= kMaxComponents)) {
        budget_.values -= length;
        list.children.assign(length, number);
        return list;
      }
      if (field.repeats || budget_.arrays == 0) break;
      --budget_.arrays;
      list.op = Op::array;
      list.children.push_back(number);
      return list;
    }
    return std::nullopt;
  }

  SurveyBudget budget_;
};

}  // namespace

bool is_protobuf(Bytes bytes) {
  const uint8_t* at = bytes.data();
  const uint8_t* end = at + bytes.size();
  for (WireField field; at != end;) {
    if (!protobuf::take_field(at, end, field) || field.number() > kMaxLikelyFieldNumber)
      return false;
  }
  return true;
}

Node survey_protobuf(const Samples& messages) { return ProtobufSurvey().message(messages, 1); }

}  // namespace snaprelay::schema
