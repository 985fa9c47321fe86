// What makes a schema sound. Code that holds a sound one may index by it without further checks.
#include <algorithm>
#include <cmath>

#include "schema/serialisation.hpp"

namespace snaprelay::schema {
namespace {

std::string more_than(size_t limit, const char* things) {
  return "more than " + std::to_string(limit) + " " + things;
}

/// Names reach terminals and logs.
std::string name_fault(const std::string& name) {
  if (name.size() > kMaxNameBytes) return "a name has " + more_than(kMaxNameBytes, "bytes");
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7f; };
  if (std::any_of(name.begin(), name.end(), is_control)) return "a name has a control character";
  return {};
}

std::string fault_in(const char* what, const std::string& name, const std::string& fault) {
  if (!name_fault(name).empty()) return name_fault(name);
  if (fault.empty() || name.empty()) return fault;
  return std::string(what) + " \"" + name + "\": " + fault;
}

std::string storage_fault(const Field& field) {
  if (field.type > Type::bytes) return "unknown type";
  if (field.size_bytes == 0 || field.size_bytes > kMaxFrameBytes) return "impossible size";
  if (is_integer(field) && field.size_bytes > 8) return "an integer has at most 8 bytes";
  if (field.type == Type::floating && field.size_bytes != 4 && field.size_bytes != 8) {
    return "a float has 4 or 8 bytes";
  }
  if (field.half && (field.type != Type::unsigned_integer || width_bits(field) != 16)) {
    return "a half float has 16 bits";
  }
  if (field.bit_width == 0) return field.bit_shift == 0 ? "" : "a bit shift without a width";
  if (!is_integer(field)) return "only an integer can be a bit field";
  if (uint32_t{field.bit_shift} + field.bit_width > 8 * field.size_bytes) {
    return "its bits lie outside its integer";
  }
  return {};
}

std::string hint_fault(const Table& table, size_t index) {
  const Field& field = table.fields[index];
  if (field.meaning > Meaning::flags || field.smoothing > Smoothing::quaternion ||
      field.role > Role::last_input) {
    return "unknown hint";
  }
  for (const double amount : {field.period, field.teleport_distance, field.step, field.clock_hz}) {
    if (!std::isfinite(amount) || amount < 0) return "a hint's amount is negative or infinite";
  }
  if (!std::isfinite(field.rate_scale)) return "its rate's scale is infinite";
  if (field.step != 0 && field.type != Type::floating) return "only an f32 or f64 has a step";
  if (field.clock_hz != 0 && field.type == Type::bytes) return "a clock is a number";
  if (field.bounds && !(std::isfinite(field.bounds->max - field.bounds->min) &&
                        field.bounds->min <= field.bounds->max)) {
    return "bounds must be finite, the lower one first";
  }
  if (field.type == Type::bytes &&
      (field.meaning != Meaning::none || field.smoothing != Smoothing::step ||
       field.role != Role::none || field.components != 1 || field.rate_field)) {
    return "a byte string takes no hints";
  }
  if (field.smoothing == Smoothing::angle && field.period == 0) {
    return "smoothing as an angle needs a period";
  }
  if (field.rate_field && (*field.rate_field >= table.fields.size() || *field.rate_field == index ||
                           table.fields[*field.rate_field].type == Type::bytes)) {
    return "its rate must be another number of the same record";
  }
  return {};
}

std::string vector_fault(std::span<const Field> fields, size_t index) {
  const Field& field = fields[index];
  if (field.components > kMaxComponents || field.component >= field.components ||
      field.component > index || index - field.component + field.components > fields.size()) {
    return "its vector is incomplete";
  }
  for (size_t component = 0; component < field.components; ++component) {
    const Field& other = fields[index - field.component + component];
    if (other.component != component || other.components != field.components ||
        other.meaning != field.meaning) {
      return "a vector's components must be neighbours with one meaning";
    }
  }
  return {};
}

std::string quaternion_fault(std::span<const Field> fields, size_t index) {
  const Field& field = fields[index];
  if (field.meaning == Meaning::quaternion_largest) {
    const bool leads_three = index + 1 < fields.size() &&
                             fields[index + 1].meaning == Meaning::quaternion &&
                             fields[index + 1].components == 3;
    if (is_integer(field) && leads_three) return {};
    return "quaternion_largest must be an integer, followed by three quaternion components";
  }
  if (field.meaning != Meaning::quaternion) {
    return field.smoothing == Smoothing::quaternion ? "only a quaternion is smoothed as one" : "";
  }
  if (field.bounds && field.bounds->min == field.bounds->max) return "its bounds are empty";
  const size_t first = index - field.component;
  const bool follows_largest =
      first > 0 && fields[first - 1].meaning == Meaning::quaternion_largest;
  if (field.components == 4 || (field.components == 3 && follows_largest)) return {};
  return "a quaternion has four components, or three after a quaternion_largest field";
}

std::string field_fault(const Table& table, size_t index) {
  std::string fault = storage_fault(table.fields[index]);
  if (fault.empty()) fault = hint_fault(table, index);
  if (fault.empty()) fault = vector_fault(table.fields, index);
  if (fault.empty()) fault = quaternion_fault(table.fields, index);
  return fault;
}

std::string coverage_fault(const Table& table) {
  const auto first_bit = [](const Field* f) {
    return uint64_t{f->offset_bytes} * 8 + f->bit_shift;
  };
  std::vector<const Field*> ordered;
  ordered.reserve(table.fields.size());
  for (const Field& field : table.fields) ordered.push_back(&field);
  std::sort(ordered.begin(), ordered.end(),
            [&](const Field* a, const Field* b) { return first_bit(a) < first_bit(b); });

  uint64_t covered_bits = 0;
  const Field* last = nullptr;
  for (const Field* field : ordered) {
    const bool last_is_open =
        last != nullptr && last->bit_shift + width_bits(*last) < 8 * last->size_bytes;
    const bool fits = last_is_open ? field->offset_bytes == last->offset_bytes &&
                                         field->size_bytes == last->size_bytes &&
                                         field->big_endian == last->big_endian
                                   : field->bit_shift == 0;
    if (first_bit(field) != covered_bits || !fits) {
      return "a gap or an overlap before field \"" + field->name + "\"";
    }
    covered_bits += width_bits(*field);
    last = field;
  }
  if (last == nullptr || covered_bits != uint64_t{table.record_bytes} * 8 ||
      last->offset_bytes + last->size_bytes != table.record_bytes) {
    return "the fields do not fill the record";
  }
  return {};
}

std::string count_fault(const Kind& kind, size_t index) {
  const Table& table = kind.tables[index];
  if (table.parent && *table.parent >= index) return "its parent must come before it";
  switch (table.count) {
    case Count::fixed:
      if (table.fixed_count == 0) return "a fixed count must be at least 1";
      if (uint64_t{table.fixed_count} * table.record_bytes <= kMaxFrameBytes) return {};
      return "it is larger than a datagram can be";
    case Count::counted:
      if (table.count_table < index) {
        const std::vector<Field>& fields = kind.tables[table.count_table].fields;
        if (table.count_field < fields.size() && is_integer(fields[table.count_field])) return {};
      }
      return "its count must be an integer that comes before it";
    case Count::rest:
      if (table.parent) return "an array inside a record cannot fill the rest";
      if (kind.serialisation) return {};
      for (const Table& later : std::span(kind.tables).subspan(index + 1)) {
        const bool trails = !later.parent;
        const bool in_trailer = later.parent && *later.parent > index &&
                                *later.parent < kind.tables.size() &&
                                !kind.tables[*later.parent].parent;
        if (in_trailer || (trails && later.count != Count::fixed)) {
          return "only fields of fixed size can follow an array that fills the rest";
        }
      }
      return {};
  }
  return "unknown way to count";
}

std::string table_fault(const Kind& kind, size_t index) {
  const Table& table = kind.tables[index];
  if (table.fields.empty()) return "no fields";
  if (table.fields.size() > kMaxFieldsPerTable) return more_than(kMaxFieldsPerTable, "fields");
  if (table.record_bytes > kMaxFrameBytes) return "a record is larger than a datagram can be";
  for (size_t field = 0; field < table.fields.size(); ++field) {
    std::string fault = fault_in("field", table.fields[field].name, field_fault(table, field));
    if (!fault.empty()) return fault;
  }
  if (table.key && (*table.key >= table.fields.size() || !is_integer(table.fields[*table.key]))) {
    return "the key must be an integer field";
  }
  std::string fault = coverage_fault(table);
  return fault.empty() ? count_fault(kind, index) : fault;
}

std::string kind_fault(const Kind& kind) {
  if (kind.direction > Direction::to_server) return "unknown direction";
  if (kind.tables.empty()) return "no fields";
  if (kind.tables.size() > kMaxTablesPerKind) {
    return more_than(kMaxTablesPerKind, "arrays and groups of fields between them");
  }
  if (kind.tag.size() > kMaxTagBytes) return "the tag has " + more_than(kMaxTagBytes, "bytes");
  if (kind.tag_offset_bytes > kMaxFrameBytes - kind.tag.size()) return "the tag lies past the end";
  if (!kind.tag_mask.empty() && kind.tag_mask.size() != kind.tag.size())
    return "the tag and its mask differ in size";
  uint64_t least_bytes = 0;
  for (size_t index = 0; index < kind.tables.size(); ++index) {
    const Table& table = kind.tables[index];
    std::string fault = fault_in("table", table.name, table_fault(kind, index));
    if (!fault.empty()) return fault;
    if (!table.parent && table.count == Count::fixed) {
      least_bytes += uint64_t{table.fixed_count} * table.record_bytes;
    }
  }
  return least_bytes > kMaxFrameBytes ? "it is larger than a datagram can be" : "";
}

}  // namespace

std::string find_fault(const Schema& schema) {
  if (!name_fault(schema.name).empty()) return name_fault(schema.name);
  if (schema.kinds.empty()) return "the schema describes no message";
  if (schema.kinds.size() > kMaxKinds) return more_than(kMaxKinds, "kinds of message");
  size_t fields = 0;
  size_t nodes = 0;
  for (const Kind& kind : schema.kinds) {
    for (const Table& table : kind.tables) fields += table.fields.size();
    if (fields > kMaxFieldsPerSchema) return more_than(kMaxFieldsPerSchema, "fields in all");
    nodes += kind.serialisation ? kind.serialisation->nodes : 0;
    if (nodes > kMaxNodes) return more_than(kMaxNodes, "fields, structs and conditions in all");
    std::string fault = fault_in("message", kind.name, kind_fault(kind));
    if (!fault.empty()) return fault;
  }
  return {};
}

}  // namespace snaprelay::schema
