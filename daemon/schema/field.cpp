#include <cstring>

#include "schema/schema.hpp"

namespace snaprelay::schema {
namespace {

template <typename Word>
Word load_as(const uint8_t* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

uint64_t in_field_order(const Field& field, uint64_t word) {
  return field.big_endian ? __builtin_bswap64(word) >> (64 - 8 * field.size_bytes) : word;
}

uint64_t load_field_word(const Field& field, const uint8_t* record) {
  const uint8_t* at = record + field.offset_bytes;
  switch (field.size_bytes) {
    case 1:
      return *at;
    case 2:
      return in_field_order(field, load_as<uint16_t>(at));
    case 4:
      return in_field_order(field, load_as<uint32_t>(at));
    case 8:
      return in_field_order(field, load_as<uint64_t>(at));
    default:
      return in_field_order(field, Reader({at, field.size_bytes}).fixed(field.size_bytes));
  }
}

uint64_t bit_field_mask(const Field& field) { return ~uint64_t{0} >> (64 - field.bit_width); }

}  // namespace

uint64_t load_bits(const Field& field, const uint8_t* record) {
  const uint64_t word = load_field_word(field, record);
  return field.bit_width == 0 ? word : (word >> field.bit_shift) & bit_field_mask(field);
}

void store_bits(const Field& field, uint8_t* record, uint64_t bits) {
  if (field.bit_width != 0) {
    const uint64_t mask = bit_field_mask(field) << field.bit_shift;
    bits = (load_field_word(field, record) & ~mask) | ((bits << field.bit_shift) & mask);
  }
  bits = in_field_order(field, bits);
  uint8_t* at = record + field.offset_bytes;
  if (field.size_bytes == 4) {
    std::memcpy(at, &bits, 4);
  } else {
    std::memcpy(at, &bits, field.size_bytes);
  }
}

}  // namespace snaprelay::schema
