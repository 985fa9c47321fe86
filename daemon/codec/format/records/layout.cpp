#include "codec/format/records/layout.hpp"

#include "schema/serialisation.hpp"

namespace snaprelay::codec::records {
namespace {

/// A decoder's players may each have hints of their own, and a miss costs making the plan again.
constexpr size_t kRecentLayouts = 256;
/// Of their columns and bytes together. It bounds the memory that peers can claim.
constexpr size_t kRecentWeight = 64 * 1024;

size_t weight_of(const Layout& layout) { return layout.plan.columns + layout.bytes.size(); }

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

/// Takes the cells off the front of `bytes`.
std::optional<schema::Kind> read_cells(Bytes& bytes) {
  schema::Kind kind;
  do {
    const auto end = std::ranges::find_if(bytes, cell::is_end);
    const size_t count = end - bytes.begin();
    if (end == bytes.end() || *end > cell::kEndOfArray || count == 0 ||
        count > schema::kMaxFieldsPerTable || kind.tables.size() == kMaxParts) {
      return std::nullopt;
    }
    kind.tables.push_back(table_of_cells(bytes.first(count)));
    if (*end == cell::kEndOfArray) kind.tables.back().count = schema::Count::rest;
    bytes = bytes.subspan(count + 1);
  } while (!bytes.empty() && bytes[0] != cell::kHints);
  return kind;
}

std::optional<schema::Kind> read_shape(Bytes& bytes) {
  if (bytes.empty() || bytes[0] != cell::kSerialised) return read_cells(bytes);
  Reader in(bytes.subspan(1));
  Reader description(in.sized());
  bytes = in.rest();
  std::optional<schema::Kind> kind = schema::read_kind(description);
  return description.remaining() == 0 ? std::move(kind) : std::nullopt;
}

}  // namespace

Model::Model(const schema::Schema& schema, uint64_t id) : schema_(schema), id_(id) {
  for (size_t kind = 0; kind < schema.kinds.size(); ++kind)
    layouts_.push_back(make_layout(this, kind, {}));
}

LayoutPointer make_layout(const Model* model, size_t kind, Bytes bytes) {
  if (bytes.size() > kMaxCells || kind >= (model != nullptr ? model->schema().kinds.size() : 1))
    return nullptr;
  auto layout = std::make_shared<Layout>();
  layout->bytes.assign(bytes.begin(), bytes.end());
  layout->kind_index = kind;
  if (model != nullptr) {
    layout->model_id = model->id();
  } else if (std::optional<schema::Kind> shape = read_shape(bytes)) {
    layout->kind = std::move(*shape);
    layout->shape_bytes = layout->bytes.size() - bytes.size();
  } else {
    return nullptr;
  }
  std::optional<Hints> hints = Hints();
  if (!bytes.empty()) hints = read_hints(kind_of(model, *layout), bytes.subspan(1));
  if (!hints || (!bytes.empty() && bytes[0] != cell::kHints)) return nullptr;
  layout->plan = make_plan(kind_of(model, *layout), layout->has_cells(), *hints);
  return layout;
}

Buffer layout_bytes(Bytes shape, const Hints& hints) {
  Buffer bytes(shape.begin(), shape.end());
  Writer out(bytes);
  if (!hints.empty()) out.u8(cell::kHints);
  write_hints(hints, out);
  return bytes;
}

Buffer serialised_shape(const schema::Kind& kind) {
  Buffer description;
  Writer description_out(description);
  schema::write_kind(kind, description_out);
  Buffer shape{cell::kSerialised};
  Writer(shape).sized(description);
  return shape;
}

LayoutPointer Layouts::find(const Model* model, size_t kind, Bytes bytes) {
  if (model != nullptr && bytes.empty() && kind < model->schema().kinds.size())
    return model->layout(kind);
  const uint64_t model_id = model != nullptr ? model->id() : 0;
  for (const LayoutPointer& layout : recent_) {
    if (layout->model_id == model_id && layout->kind_index == kind &&
        std::ranges::equal(bytes, layout->bytes))
      return layout;
  }
  LayoutPointer layout = make_layout(model, kind, bytes);
  if (layout == nullptr) return nullptr;
  weight_ += weight_of(*layout);
  recent_.insert(recent_.begin(), layout);
  for (; recent_.size() > kRecentLayouts || weight_ > kRecentWeight; recent_.pop_back())
    weight_ -= weight_of(*recent_.back());
  return layout;
}

}  // namespace snaprelay::codec::records
