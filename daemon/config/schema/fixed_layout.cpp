#include "config/schema/fixed_layout.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "config/schema/field_list.hpp"

namespace snaprelay::config::compiler {
namespace {

using schema::Count;

/// How many slots from the first on share an integer; 0 if they fill none.
size_t sharing_an_integer(std::span<const PendingField> slots) {
  unsigned bits = 0;
  for (size_t count = 0; count < slots.size() && bits < 64;) {
    const PendingField& slot = slots[count++];
    if (!schema::is_integer(slot.field) || slot.table != slots[0].table ||
        slot.field.big_endian != slots[0].field.big_endian) {
      break;
    }
    bits += slot.field.bit_width;
    if (bits % 8 == 0 && bits <= 64) return count;
  }
  return 0;
}

/// Bit fields fill a little-endian integer from its lowest bit, a big-endian one from its highest.
void pack_integer(std::span<PendingField> slots) {
  unsigned total_bits = 0;
  for (const PendingField& slot : slots) total_bits += slot.field.bit_width;
  SNAPRELAY_ASSERT(total_bits % 8 == 0 && total_bits <= 64);
  unsigned used_bits = 0;
  for (PendingField& slot : slots) {
    schema::Field& field = slot.field;
    field.size_bytes = total_bits / 8;
    field.bit_shift = field.big_endian ? total_bits - used_bits - field.bit_width : used_bits;
    used_bits += field.bit_width;
    if (total_bits == 8) field.big_endian = false;
    if (slots.size() == 1) field.bit_width = 0;
  }
}

class FixedLayout {
 public:
  FixedLayout(const Member& message, Direction direction, size_t& fields_left)
      : message_(message), fields_(fields_left) {
    kind_.name = message.name.text;
    kind_.direction = direction;
  }

  schema::Kind run() {
    Record top;
    const bool is_structure = message_.type->is == TypeExpression::Is::structure;
    add(*message_.type, {is_structure ? "" : kind_.name, "", &message_.name}, top);
    fields_.finish();
    place_fields();
    collect_tag(slots_, kind_);
    for (const PendingField& slot : slots_) {
      if (slot.key != nullptr) set_key(slot);
      kind_.tables[slot.table].fields.push_back(slot.field);
    }
    return std::move(kind_);
  }

 private:
  /// The message, or the array's record, that fields are being added to.
  struct Record {
    std::optional<uint16_t> array;
    /// The array's path, with "[]".
    std::string path;
    /// The table that takes the next field. An array ends it.
    std::optional<uint16_t> open;
  };

  void add(const TypeExpression& type, const FieldName& name, Record& record) {
    name.check_length();
    const size_t begin = slots_.size();
    switch (type.is) {
      case TypeExpression::Is::value:
        add_value(type, name, record);
        break;
      case TypeExpression::Is::structure:
        for (const Member& member : type.members) {
          add(*member.type, name.member(member.name), record);
        }
        fields_.mark_siblings(begin, type.members.size());
        break;
      case TypeExpression::Is::array:
        add_array(type, name, record);
        break;
      case TypeExpression::Is::hinted:
        add(*type.inner, name, record);
        // The hints are about an array's elements, not the count that leads them.
        fields_.add_hints(type.hints, name, begin + (type.inner->prefix != nullptr ? 1 : 0));
        break;
    }
  }

  void add_value(const TypeExpression& type, const FieldName& name, Record& record) {
    expect_stream_type(type);
    if (!record.open) {
      record.open = add_table(record.array ? kind_.tables[*record.array].name : kind_.name,
                              record.array, *name.word);
      if (record.array) continuations_.push_back(*record.open);
    }
    if (fields_.add(type.value.field, name, record.path, *record.open).index ==
        schema::kMaxFieldsPerTable) {
      fail_too_many_fields(*name.word);
    }
  }

  void add_array(const TypeExpression& type, const FieldName& name, Record& record) {
    if (is_flattened(type, record.array.has_value())) {
      const size_t begin = slots_.size();
      for (uint32_t i = 0; i < type.fixed_count; ++i) {
        add(*type.inner, name.element(std::to_string(i)), record);
      }
      fields_.mark_siblings(begin, type.fixed_count);
      return;
    }
    const PendingField* count =
        type.count == Count::counted ? &count_of(type, name, record) : nullptr;
    if (record.array && (slots_.empty() || slots_.back().table < *record.array)) {
      type.word.fail("a record must start with a field, not with a long or variable array");
    }
    if (type.count == Count::rest && record.array) {
      type.word.fail("an array inside a record cannot fill the rest; give it a count");
    }
    if (rest_ && !inside_rest(record) && (record.array || type.count != Count::fixed)) {
      type.word.fail("only fields of fixed size can follow an array that fills the rest");
    }
    const uint16_t index = add_table(name.path, record.array, *name.word);
    schema::Table& table = kind_.tables[index];
    table.count = type.count;
    table.fixed_count = type.fixed_count;
    if (count != nullptr) {
      table.count_table = count->table;
      table.count_field = count->index;
    }
    if (type.count == Count::rest) rest_ = index;
    Record element{index, name.path + "[]", index};
    add(*type.inner, name.element(""), element);
    record.open.reset();
  }

  bool inside_rest(const Record& record) const {
    std::optional<uint16_t> table = record.array;
    while (table && table != rest_) table = kind_.tables[*table].parent;
    return table.has_value();
  }

  const PendingField& count_of(const TypeExpression& array, const FieldName& name, Record& record) {
    if (array.prefix != nullptr) add(*array.prefix, {name.path + ".count", "", name.word}, record);
    const PendingField& slot =
        array.prefix != nullptr ? slots_.back()
                                : slots_[fields_.find_integer(array.word, name.scope, "a count")];
    if (!is_whole_number(slot.field)) {
      array.word.fail("a count must be one integer, and " + quote(array.word.text) + " is not");
    }
    return slot;
  }

  uint16_t add_table(std::string name, std::optional<uint16_t> parent, const Token& word) {
    if (kind_.tables.size() == schema::kMaxTablesPerKind) {
      word.fail("a message may have " + std::to_string(schema::kMaxTablesPerKind) +
                " arrays of records and runs of fields between them");
    }
    schema::Table& table = kind_.tables.emplace_back();
    table.name = std::move(name);
    table.parent = parent;
    return static_cast<uint16_t>(kind_.tables.size() - 1);
  }

  void place_fields() {
    for (std::span<PendingField> rest = slots_; !rest.empty();) {
      const PendingField& first = rest[0];
      size_t count = 1;
      if (schema::is_integer(first.field)) {
        count = sharing_an_integer(rest);
        if (count == 0) {
          first.word->fail(
              "the bit fields from " + quote(first.path) +
              " on must add up to whole bytes, at most 8; set bit_order, add the unused bits as a "
              "field, or split one");
        }
        pack_integer(rest.first(count));
      }
      uint32_t& record_bytes = kind_.tables[first.table].record_bytes;
      for (PendingField& slot : rest.first(count)) slot.field.offset_bytes = record_bytes;
      record_bytes += first.field.size_bytes;
      if (uint64_t{record_bytes} * kind_.tables[first.table].fixed_count > kMaxFrameBytes) {
        first.word->fail("with " + quote(first.path) + ", the message outgrows a datagram's " +
                         std::to_string(kMaxFrameBytes) + " bytes");
      }
      rest = rest.subspan(count);
    }
  }

  void set_key(const PendingField& slot) {
    schema::Table& table = kind_.tables[slot.table];
    if (std::count(continuations_.begin(), continuations_.end(), slot.table) != 0) {
      slot.key->name.fail("a key must come before its record's first long or variable array");
    }
    if (!schema::is_integer(slot.field)) {
      slot.key->name.fail("\"key\" is for integers and strings, and " + quote(slot.path) +
                          " is bytes; call it a string");
    }
    if (table.key) {
      slot.key->name.fail("a record has one key, and " + quote(table.fields[*table.key].name) +
                          " is already it");
    }
    table.key = static_cast<uint16_t>(slot.index);
  }

  const Member& message_;
  FieldList fields_;
  schema::Kind kind_;
  /// In frame order, so a table's are neighbours.
  std::vector<PendingField>& slots_ = fields_.all();
  /// The tables that hold a record's fields after an array inside it.
  std::vector<size_t> continuations_;
  std::optional<uint16_t> rest_;
};

}  // namespace

schema::Kind lay_out_fixed(const Member& message, Direction direction, size_t& fields_left) {
  return FixedLayout(message, direction, fields_left).run();
}

}  // namespace snaprelay::config::compiler
