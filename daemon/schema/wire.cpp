// The form in which a schema crosses the link; docs/schema-wire.md specifies it.
#include <algorithm>
#include <bit>

#include "schema/serialisation.hpp"

namespace snaprelay::schema {
namespace {

/// Version 2 adds serialisations, and is written only for a schema that has one.
constexpr uint8_t kFixedLayoutsVersion = 1;
constexpr uint8_t kSerialisationsVersion = 2;
constexpr unsigned kBigEndianFlag = 0x80;

/// What a field may have besides its place. A reader skips those that it does not know.
enum class Attribute : uint8_t {
  end,
  bits,
  meaning,
  vector,
  period,
  bounds,
  rate,
  smoothing,
  role,
  teleport_distance,
  half,
  step,
  rate_scale,
  clock,
};

void write_attribute(Writer& out, Attribute attribute, size_t size_bytes, uint64_t value) {
  out.u8(static_cast<uint8_t>(attribute));
  out.varint(size_bytes);
  out.fixed(value, size_bytes);
}

void write_attributes(const Field& field, Writer& out) {
  const auto unless_zero = [&](Attribute attribute, size_t size_bytes, uint64_t value) {
    if (value != 0) write_attribute(out, attribute, size_bytes, value);
  };
  unless_zero(Attribute::bits, 2, field.bit_shift | field.bit_width << 8);
  unless_zero(Attribute::meaning, 1, static_cast<uint8_t>(field.meaning));
  if (field.components != 1) {
    write_attribute(out, Attribute::vector, 2, field.component | field.components << 8);
  }
  unless_zero(Attribute::period, 8, std::bit_cast<uint64_t>(field.period));
  if (field.bounds) {
    out.u8(static_cast<uint8_t>(Attribute::bounds));
    out.varint(16);
    out.u64(std::bit_cast<uint64_t>(field.bounds->min));
    out.u64(std::bit_cast<uint64_t>(field.bounds->max));
  }
  if (field.rate_field) write_attribute(out, Attribute::rate, 2, *field.rate_field);
  unless_zero(Attribute::smoothing, 1, static_cast<uint8_t>(field.smoothing));
  unless_zero(Attribute::role, 1, static_cast<uint8_t>(field.role));
  unless_zero(Attribute::teleport_distance, 8, std::bit_cast<uint64_t>(field.teleport_distance));
  unless_zero(Attribute::half, 1, field.half ? 1 : 0);
  unless_zero(Attribute::step, 8, std::bit_cast<uint64_t>(field.step));
  unless_zero(Attribute::rate_scale, 8, std::bit_cast<uint64_t>(field.rate_scale));
  unless_zero(Attribute::clock, 8, std::bit_cast<uint64_t>(field.clock_hz));
  out.u8(static_cast<uint8_t>(Attribute::end));
}

void write_optional_index(std::optional<uint16_t> index, Writer& out) {
  out.varint(index ? *index + 1U : 0U);
}

void write_schema_table(const Table& table, Writer& out) {
  out.sized(as_bytes(table.name));
  out.varint(table.record_bytes);
  write_optional_index(table.parent, out);
  write_optional_index(table.key, out);
  out.u8(static_cast<uint8_t>(table.count));
  if (table.count == Count::fixed) out.varint(table.fixed_count);
  if (table.count == Count::counted) {
    out.varint(table.count_table);
    out.varint(table.count_field);
  }
  out.varint(table.fields.size());
  for (const Field& field : table.fields) {
    out.sized(as_bytes(field.name));
    out.u8(static_cast<uint8_t>(field.type) | (field.big_endian ? kBigEndianFlag : 0U));
    out.varint(field.offset_bytes);
    out.varint(field.size_bytes);
    write_attributes(field, out);
  }
}

void write_serialised(const Kind& kind, Writer& out) {
  write_kind(kind, out);
  for (const Table& table : kind.tables) {
    out.sized(as_bytes(table.name));
    write_optional_index(table.key, out);
    for (const Field& field : table.fields) {
      out.sized(as_bytes(field.name));
      write_attributes(field, out);
    }
  }
}

/// Checks every length before it allocates; find_fault() then checks the sense.
class SchemaReader {
 public:
  explicit SchemaReader(Reader& in) : in_(in) {}

  Schema schema() {
    Schema schema;
    const uint8_t version = in_.u8();
    if (version != kFixedLayoutsVersion && version != kSerialisationsVersion) in_.fail();
    schema.name = name();
    schema.kinds.resize(up_to(kMaxKinds));
    for (Kind& kind : schema.kinds) {
      kind.name = name();
      kind.direction = static_cast<Direction>(in_.u8());
      if (version == kSerialisationsVersion && up_to(1) == 1) {
        read_serialised(kind);
        continue;
      }
      kind.tag = tag();
      kind.tag_mask = tag();
      kind.tag_offset_bytes = up_to(kMaxFrameBytes);
      kind.tables.resize(up_to(kMaxTablesPerKind));
      for (Table& table : kind.tables) read_table(table);
    }
    return schema;
  }

 private:
  uint16_t up_to(size_t limit) {
    const uint64_t value = in_.varint();
    if (value > limit) in_.fail();
    return in_.ok() ? static_cast<uint16_t>(value) : 0;
  }

  std::string name() { return std::string(as_text(in_.raw(up_to(kMaxNameBytes)))); }

  Buffer tag() {
    const Bytes bytes = in_.raw(up_to(kMaxTagBytes));
    return {bytes.begin(), bytes.end()};
  }

  std::optional<uint16_t> optional_index() {
    const uint16_t value = up_to(kMaxFieldsPerTable);
    if (value == 0) return std::nullopt;
    return static_cast<uint16_t>(value - 1);
  }

  /// The tree gives the tables, so only their names and hints follow it.
  void read_serialised(Kind& kind) {
    std::optional<Kind> made = read_kind(in_, nodes_left_);
    if (!made) return in_.fail();
    nodes_left_ -= made->serialisation->nodes;
    kind.tables = std::move(made->tables);
    kind.serialisation = std::move(made->serialisation);
    for (Table& table : kind.tables) {
      table.name = name();
      table.key = optional_index();
      for (Field& field : table.fields) {
        field.name = name();
        read_attributes(field);
      }
    }
  }

  void read_table(Table& table) {
    table.name = name();
    table.record_bytes = up_to(kMaxFrameBytes);
    table.parent = optional_index();
    table.key = optional_index();
    table.count = static_cast<Count>(in_.u8());
    if (table.count == Count::fixed) table.fixed_count = up_to(kMaxFrameBytes);
    if (table.count == Count::counted) {
      table.count_table = up_to(kMaxTablesPerKind);
      table.count_field = up_to(kMaxFieldsPerTable);
    }
    table.fields.resize(up_to(fields_left_));
    fields_left_ -= table.fields.size();
    for (Field& field : table.fields) read_field(field);
  }

  void read_field(Field& field) {
    field.name = name();
    const uint8_t type = in_.u8();
    field.type = static_cast<Type>(type & ~kBigEndianFlag);
    field.big_endian = (type & kBigEndianFlag) != 0;
    field.offset_bytes = up_to(kMaxFrameBytes);
    field.size_bytes = up_to(kMaxFrameBytes);
    read_attributes(field);
  }

  void read_attributes(Field& field) {
    while (const uint8_t attribute = in_.u8()) {
      Reader value(in_.sized());
      read_attribute(static_cast<Attribute>(attribute), value, field);
      if (!value.ok()) in_.fail();
    }
  }

  static void read_attribute(Attribute attribute, Reader& value, Field& field) {
    const auto real = [&] { return std::bit_cast<double>(value.u64()); };
    switch (attribute) {
      case Attribute::bits:
        field.bit_shift = value.u8();
        field.bit_width = value.u8();
        break;
      case Attribute::meaning:
        field.meaning = static_cast<Meaning>(value.u8());
        break;
      case Attribute::vector:
        field.component = value.u8();
        field.components = value.u8();
        break;
      case Attribute::period:
        field.period = real();
        break;
      case Attribute::bounds:
        field.bounds = Range{real(), real()};
        break;
      case Attribute::rate:
        field.rate_field = value.u16();
        break;
      case Attribute::smoothing:
        field.smoothing = static_cast<Smoothing>(value.u8());
        break;
      case Attribute::role:
        field.role = static_cast<Role>(value.u8());
        break;
      case Attribute::teleport_distance:
        field.teleport_distance = real();
        break;
      case Attribute::half:
        field.half = value.u8() != 0;
        break;
      case Attribute::step:
        field.step = real();
        break;
      case Attribute::rate_scale:
        field.rate_scale = real();
        break;
      case Attribute::clock:
        field.clock_hz = real();
        break;
      default:
        break;
    }
  }

  Reader& in_;
  size_t fields_left_ = kMaxFieldsPerSchema;
  size_t nodes_left_ = kMaxNodes;
};

}  // namespace

void write_schema(const Schema& schema, Writer& out) {
  const bool any_serialised =
      std::any_of(schema.kinds.begin(), schema.kinds.end(),
                  [](const Kind& kind) { return kind.serialisation != nullptr; });
  out.u8(any_serialised ? kSerialisationsVersion : kFixedLayoutsVersion);
  out.sized(as_bytes(schema.name));
  out.varint(schema.kinds.size());
  for (const Kind& kind : schema.kinds) {
    out.sized(as_bytes(kind.name));
    out.u8(static_cast<uint8_t>(kind.direction));
    if (any_serialised) out.u8(kind.serialisation ? 1 : 0);
    if (kind.serialisation) {
      write_serialised(kind, out);
      continue;
    }
    out.sized(kind.tag);
    out.sized(kind.tag_mask);
    out.varint(kind.tag_offset_bytes);
    out.varint(kind.tables.size());
    for (const Table& table : kind.tables) write_schema_table(table, out);
  }
}

std::optional<Schema> read_schema(Reader& in) {
  Schema schema = SchemaReader(in).schema();
  if (!in.ok() || !find_fault(schema).empty()) return std::nullopt;
  return schema;
}

}  // namespace snaprelay::schema
