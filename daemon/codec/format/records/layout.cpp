#include "codec/format/records/layout.hpp"

namespace snaprelay::codec::records {
namespace {

/// More than the lanes of a few games need; a miss only costs making the plan again.
constexpr size_t kRecentLayouts = 16;

void make_component(schema::Field& field, uint8_t hint) {
  const double most = (1 << (cell::kLeastRotationBits + (hint - cell::kRotation) / 16)) - 1;
  const bool is_signed = (hint & 8) != 0;
  field.meaning = schema::Meaning::quaternion;
  field.type = is_signed ? schema::Type::signed_integer : schema::Type::unsigned_integer;
  field.bounds = is_signed ? schema::Range{(1 - most) / 2, (most - 1) / 2} : schema::Range{0, most};
}

schema::Table table_of_cells(Bytes cells) {
  schema::Table table;
  std::array<uint8_t, 2> components = {};
  uint8_t rotation = 0;
  size_t parts_left = 0;
  for (const uint8_t cell : cells) {
    schema::Field& field = table.fields.emplace_back();
    field.type = schema::Type::signed_integer;
    field.offset_bytes = table.record_bytes;
    field.size_bytes = 1U << (cell & cell::kSizeBits);
    field.big_endian = (cell & cell::kBigEndian) != 0;
    table.record_bytes += field.size_bytes;
    const uint8_t hint = cell & cell::kHintBits;
    if (parts_left != 0) {
      --parts_left;
      make_component(field, rotation);
      continue;
    }
    if (hint >= cell::kRotation) {
      field.meaning = schema::Meaning::quaternion_largest;
      rotation = hint;
      parts_left = 3;
    }
    if (hint == cell::kKey) table.key = table.fields.size() - 1;
    if (hint == cell::kTime) field.meaning = schema::Meaning::time;
    if (hint == cell::kPosition || hint == cell::kVelocity) {
      field.meaning =
          hint == cell::kPosition ? schema::Meaning::position : schema::Meaning::velocity;
      field.component = components[hint == cell::kVelocity]++;
    }
  }
  return table;
}

bool prepare_layout(Bytes cells, Layout& layout) {
  if (cells.empty() || cells.size() > kMaxCells) return false;
  layout.cells.assign(cells.begin(), cells.end());
  schema::Kind kind;
  std::vector<Bytes> parts;
  while (!cells.empty()) {
    const auto end = std::ranges::find_if(cells, cell::is_end);
    const size_t count = end - cells.begin();
    if (end == cells.end() || *end > cell::kEndOfArray || count == 0 ||
        count > schema::kMaxFieldsPerTable || parts.size() == kMaxParts) {
      return false;
    }
    parts.push_back(cells.first(count));
    kind.tables.push_back(table_of_cells(parts.back()));
    if (*end == cell::kEndOfArray) kind.tables.back().count = schema::Count::rest;
    cells = cells.subspan(count + 1);
  }
  layout.plan = make_plan(kind, true);
  return true;
}

}  // namespace

const Layout* Layouts::find(Bytes cells) {
  for (const Layout& layout : recent_) {
    if (std::equal(cells.begin(), cells.end(), layout.cells.begin(), layout.cells.end()))
      return &layout;
  }
  Layout layout;
  if (!prepare_layout(cells, layout)) return nullptr;
  if (recent_.size() < kRecentLayouts) return &recent_.emplace_back(std::move(layout));
  return &(recent_[next_++ % kRecentLayouts] = std::move(layout));
}

}  // namespace snaprelay::codec::records
