#include "codec/records/layout.hpp"

namespace snaprelay::codec::records {
namespace {

constexpr size_t kRecentLayouts = 16;

Table table_of_cells(Bytes cells) {
  Table table;
  std::array<uint8_t, 2> components = {};
  for (const uint8_t cell : cells) {
    Field& field = table.fields.emplace_back();
    field.type = Type::signed_integer;
    field.offset_bytes = table.record_bytes;
    field.size_bytes = 1U << (cell & cell::kSizeBits);
    field.big_endian = (cell & cell::kBigEndian) != 0;
    table.record_bytes += field.size_bytes;
    const uint8_t hint = cell & cell::kHintBits;
    if (hint == cell::kKey) table.key = table.fields.size() - 1;
    if (hint == cell::kTime) field.meaning = Meaning::time;
    if (hint == cell::kPosition || hint == cell::kVelocity) {
      field.meaning = hint == cell::kPosition ? Meaning::position : Meaning::velocity;
      field.component = components[hint == cell::kVelocity]++;
    }
  }
  return table;
}

bool prepare_layout(Bytes cells, Layout& layout) {
  layout.cells.assign(cells.begin(), cells.end());
  Kind kind;
  for (size_t part = 0; part < kLayoutParts; ++part) {
    const auto end = std::find_if(cells.begin(), cells.end(),
                                  [](uint8_t cell) { return cell >= cell::kEndOfPart; });
    const size_t count = end - cells.begin();
    if (end == cells.end() || *end != cell::kEndOfPart || count > kMaxFieldsPerTable) return false;
    Table table = table_of_cells(cells.first(count));
    cells = cells.subspan(count + 1);
    layout.part_bytes[part] = table.record_bytes;
    if (part == 1) table.count = Count::rest;
    if (count != 0) kind.tables.push_back(std::move(table));
  }
  layout.plan = make_plan(kind, true);
  return cells.empty() && !kind.tables.empty();
}

}  // namespace

bool Layout::split(Bytes frame, std::vector<Bytes>& tables) const {
  const auto [header, record, trailer] = part_bytes;
  if (frame.size() < header + trailer) return false;
  const size_t rest = frame.size() - header - trailer;
  if (record == 0 ? rest != 0 : rest % record != 0) return false;
  tables.clear();
  if (header != 0) tables.push_back(frame.first(header));
  if (record != 0) tables.push_back(frame.subspan(header, rest));
  if (trailer != 0) tables.push_back(frame.last(trailer));
  return true;
}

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
