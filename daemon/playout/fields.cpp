#include "playout/fields.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "schema/expanded.hpp"
#include "schema/half.hpp"

namespace snaprelay::playout {
namespace {

using schema::Field;
using schema::Type;

schema::Range integer_range(const Field& field) {
  const bool is_signed = field.type == Type::signed_integer;
  const double limit = std::ldexp(1.0, static_cast<int>(width_bits(field)) - (is_signed ? 1 : 0));
  // Past 53 bits, limit - 1 rounds up to the limit.
  return {is_signed ? -limit : 0, std::min(limit - 1, std::nextafter(limit, 0.0))};
}

/// An integer component spreads [-reach, reach] over the values that it can take.
double load_component(const Field& field, const uint8_t* record, double reach) {
  const double value = load_number(field, record);
  if (is_float(field)) return value;
  const schema::Range range = field.bounds.value_or(integer_range(field));
  return ((value - range.min) / (range.max - range.min) * 2 - 1) * reach;
}

void store_component(const Field& field, uint8_t* record, double reach, double value) {
  if (!is_float(field)) {
    const schema::Range range = field.bounds.value_or(integer_range(field));
    value = range.min + (std::clamp(value / reach, -1.0, 1.0) + 1) / 2 * (range.max - range.min);
  }
  if (std::isfinite(value)) store_number(field, record, value);
}

/// No component but the largest can exceed this.
constexpr double kSmallComponentReach = std::numbers::sqrt2 / 2;

bool is_free_number(const schema::Table& table, const TableFields& fields, size_t index) {
  const Field& field = table.fields[index];
  return field.type != Type::bytes && field.role == schema::Role::none && table.key != index &&
         std::count(fields.counts.begin(), fields.counts.end(), &field) == 0;
}

std::optional<Rotation> rotation_at(const schema::Table& table, const TableFields& fields,
                                    size_t index) {
  const Field& first = table.fields[index];
  const bool packed =
      index > 0 && table.fields[index - 1].meaning == schema::Meaning::quaternion_largest;
  const size_t end = index + (packed ? 3 : 4);
  if (first.component != 0 || end > table.fields.size()) return std::nullopt;
  for (size_t i = index - (packed ? 1 : 0); i < end; ++i) {
    if (!is_free_number(table, fields, i)) return std::nullopt;
  }
  return Rotation{&first, packed ? &table.fields[index - 1] : nullptr};
}

void sort_fields(const schema::Table& table, TableFields& fields) {
  for (size_t i = 0; i < table.fields.size(); ++i) {
    const Field& field = table.fields[i];
    if (field.role == schema::Role::teleport) fields.teleports.push_back(&field);
    if (field.type == Type::bytes) continue;
    if (field.role == schema::Role::owner) fields.owner = &field;
    if (field.role == schema::Role::last_input) fields.last_input = &field;
    if (field.teleport_distance > 0) fields.declares_teleports = true;
    if (field.smoothing == schema::Smoothing::step || !is_free_number(table, fields, i)) continue;
    if (field.smoothing != schema::Smoothing::quaternion) {
      const Field* rate = field.rate_field ? &table.fields[*field.rate_field] : nullptr;
      fields.scalars.push_back({&field, rate && rate->type != Type::bytes ? rate : nullptr,
                                field.rate_scale != 0 ? field.rate_scale : 1});
    } else if (field.meaning != schema::Meaning::quaternion_largest) {
      if (const auto rotation = rotation_at(table, fields, i))
        fields.rotations.push_back(*rotation);
    }
  }
  if (!fields.teleports.empty()) fields.declares_teleports = true;
}

void find_clock(SnapshotFields& fields) {
  const std::vector<schema::Table>& tables = fields.kind().tables;
  for (size_t i = 0; i < tables.size(); ++i) {
    for (const Field& field : tables[i].fields) {
      if (field.clock_hz <= 0 || field.type == Type::bytes) continue;
      GameClock clock{.ticks_per_second = field.clock_hz};
      if (field.period > 0) {
        clock.modulus = field.period;
        clock.end = (field.bounds ? field.bounds->min : 0) + field.period;
      } else if (!is_float(field)) {
        clock.modulus = std::ldexp(1.0, static_cast<int>(width_bits(field)));
        clock.end = integer_range(field).max + 1;
      }
      fields.clock = clock;
      fields.clock_table = i;
      fields.clock_field = &field;
      return;
    }
  }
}

SnapshotFields sort_fields_of_kind(const std::shared_ptr<const schema::Schema>& schema,
                                   size_t kind_index) {
  SnapshotFields fields{.schema = schema, .kind_index = kind_index};
  const std::vector<schema::Table>& tables = fields.kind().tables;
  fields.tables.resize(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const schema::Table& table = tables[i];
    if (table.parent) fields.tables[*table.parent].children.push_back(i);
    if (table.count != schema::Count::counted) continue;
    fields.tables[table.count_table].counts.push_back(
        &tables[table.count_table].fields[table.count_field]);
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    sort_fields(tables[i], fields.tables[i]);
    if (fields.tables[i].owner) fields.has_owner = true;
    if (fields.tables[i].last_input) fields.has_last_input = true;
  }
  find_clock(fields);
  return fields;
}

}  // namespace

double load_number(const Field& field, const uint8_t* record) {
  const uint64_t bits = schema::load_bits(field, record);
  if (field.half) return schema::half_to_double(bits);
  if (field.type == Type::floating) {
    return field.size_bytes == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                 : std::bit_cast<double>(bits);
  }
  if (field.type != Type::signed_integer) return static_cast<double>(bits);
  const unsigned spare = 64 - width_bits(field);
  return static_cast<double>(static_cast<int64_t>(bits << spare) >> spare);
}

void store_number(const Field& field, uint8_t* record, double value) {
  uint64_t bits = 0;
  if (field.half) {
    bits = schema::double_to_half(value);
  } else if (field.type != Type::floating) {
    const schema::Range range = integer_range(field);
    value = std::clamp(std::round(value), range.min, range.max);
    bits = value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                     : static_cast<uint64_t>(value);
    bits &= ~uint64_t{0} >> (64 - width_bits(field));
  } else if (field.size_bytes == 4) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    bits = std::bit_cast<uint32_t>(static_cast<float>(std::clamp(value, -kLargest, kLargest)));
  } else {
    bits = std::bit_cast<uint64_t>(value);
  }
  schema::store_bits(field, record, bits);
}

Quaternion Rotation::load(const uint8_t* record) const {
  Quaternion value{};
  if (!largest) {
    for (size_t i = 0; i < 4; ++i) value[i] = load_component(components[i], record, 1);
    return value;
  }
  const size_t missing = schema::load_bits(*largest, record) % 4;
  double rest = 1;
  for (size_t i = 0; i < 3; ++i) {
    const double component = load_component(components[i], record, kSmallComponentReach);
    value[i < missing ? i : i + 1] = component;
    rest -= component * component;
  }
  value[missing] = std::sqrt(std::max(rest, 0.0));
  return value;
}

void Rotation::store(uint8_t* record, Quaternion value) const {
  const Quaternion old = load(record);
  double squares = 0;
  double agreement = 0;
  size_t missing = 0;
  for (size_t i = 0; i < 4; ++i) {
    squares += value[i] * value[i];
    agreement += value[i] * old[i];
    if (std::abs(value[i]) > std::abs(value[missing])) missing = i;
  }
  if (!std::isnormal(squares)) return;
  // q and -q are one rotation: keep the game's sign, or the one that the packing implies.
  const double scale = std::copysign(1 / std::sqrt(squares), largest ? value[missing] : agreement);
  if (!largest) {
    for (size_t i = 0; i < 4; ++i) store_component(components[i], record, 1, value[i] * scale);
    return;
  }
  store_number(*largest, record, static_cast<double>(missing));
  for (size_t i = 0; i < 3; ++i) {
    store_component(components[i], record, kSmallComponentReach,
                    value[i < missing ? i : i + 1] * scale);
  }
}

std::optional<SnapshotFields> SnapshotFields::find(
    const std::shared_ptr<const schema::Schema>& schema, const std::string& kind_name) {
  if (!schema) return std::nullopt;
  const auto expanded = std::make_shared<const schema::Schema>(schema::expanded_schema(*schema));
  std::optional<SnapshotFields> first;
  for (size_t i = 0; i < schema->kinds.size(); ++i) {
    const schema::Kind& kind = schema->kinds[i];
    if (kind.direction != Direction::to_client) continue;
    if (!kind_name.empty() && kind.name != kind_name) continue;
    SnapshotFields fields = sort_fields_of_kind(expanded, i);
    fields.sent_schema = schema;
    for (const TableFields& table : fields.tables) {
      if (table.numbers() > 0) return fields;
    }
    if (!first) first = std::move(fields);
  }
  return first;
}

bool SnapshotFields::expand(Bytes frame, Buffer& expanded) const {
  size_t kind = 0;
  return schema::expand_frame(*sent_schema, Direction::to_client, frame, kind, expanded) &&
         kind == kind_index;
}

bool SnapshotFields::contract(Bytes expanded, Buffer& frame) const {
  return schema::contract_frame(sent_schema->kinds[kind_index], expanded, frame);
}

}  // namespace snaprelay::playout
