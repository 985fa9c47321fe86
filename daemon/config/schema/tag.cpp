// Turns a message's `tag` hints into the bytes by which its frames are recognised.
#include <algorithm>

#include "config/input/units.hpp"
#include "config/schema/hints.hpp"

namespace snaprelay::config::compiler {

Buffer tag_string(const Token& word, std::optional<size_t> size_bytes) {
  Buffer bytes;
  if (word.text[0] == '"') {
    bytes.assign(word.text.begin() + 1, word.text.end() - 1);
  } else if (lower(word.text).starts_with("0x") && word.text.size() % 2 == 0) {
    for (size_t at = 2; at < word.text.size(); at += 2) {
      bytes.push_back(word.parse(parse_unsigned, "0x" + word.text.substr(at, 2)));
    }
  } else {
    word.fail("the tag of a byte string is written as \"TEXT\", or as 0x and two digits a byte");
  }
  if (size_bytes && bytes.size() != *size_bytes) {
    word.fail("the tag has " + std::to_string(bytes.size()) + " bytes, and its field has " +
              std::to_string(*size_bytes));
  }
  return bytes;
}

uint64_t tag_number(const Token& word, const schema::Field& field) {
  if (!is_whole_number(field)) word.fail("a tag is an integer or a byte string");
  const uint32_t width = schema::width_bits(field);
  if (word.text[0] == '"' && word.text.size() == 3 && width == 8) return as_bytes(word.text)[1];
  if (word.text.find(',') != std::string::npos)
    word.fail("a tag has one value; write a message for each");
  const bool negative = word.text[0] == '-';
  const uint64_t bits = negative ? static_cast<uint64_t>(word.parse(parse_integer, word.text))
                                 : word.parse(parse_unsigned, word.text);
  const uint64_t excess = negative ? ~bits >> (width - 1) : bits >> (width - 1) >> 1;
  if (excess != 0) word.fail(word.text + " does not fit in " + std::to_string(width) + " bits");
  return bits;
}

void collect_tag(std::span<const PendingField> slots, schema::Kind& kind) {
  for (const PendingField& slot : slots) {
    if (slot.tag == nullptr || !slot.tag->value) continue;
    const Token& word = *slot.tag->value;
    if (slot.table != 0 || kind.tables[0].count != schema::Count::fixed ||
        kind.tables[0].fixed_count != 1) {
      slot.tag->name.fail("a tag must come before the message's first array of records");
    }
    schema::Field field = slot.field;
    if (kind.tag.empty()) kind.tag_offset_bytes = field.offset_bytes;
    field.offset_bytes -= kind.tag_offset_bytes;
    const size_t size_bytes = field.offset_bytes + field.size_bytes;
    if (size_bytes > schema::kMaxTagBytes) {
      slot.tag->name.fail("a message's tags must lie within " +
                          std::to_string(schema::kMaxTagBytes) + " bytes of each other");
    }
    kind.tag.resize(size_bytes);
    kind.tag_mask.resize(size_bytes);
    if (field.type == schema::Type::bytes) {
      const Buffer bytes = tag_string(word, field.size_bytes);
      std::copy(bytes.begin(), bytes.end(), kind.tag.begin() + field.offset_bytes);
      std::fill(kind.tag_mask.begin() + field.offset_bytes, kind.tag_mask.end(), 0xff);
    } else {
      schema::store_bits(field, kind.tag.data(), tag_number(word, field));
      schema::store_bits(field, kind.tag_mask.data(), ~uint64_t{0});
    }
  }
  if (kind.tag_mask == Buffer(kind.tag.size(), 0xff)) kind.tag_mask.clear();
}

}  // namespace snaprelay::config::compiler
