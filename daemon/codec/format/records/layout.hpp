#pragma once

#include <memory>

#include "codec/format/records/coder.hpp"
#include "codec/format/records/plan.hpp"

// What stands in for a schema when there is none: a row of parts, each one record or an array.
namespace snaprelay::codec::records {

/// A shape is a string of cells: one per field, and one that ends each part.
namespace cell {
/// A field has 2 to the power of these bits in bytes.
inline constexpr uint8_t kSizeBits = 3;
inline constexpr uint8_t kBigEndian = 4;
inline constexpr uint8_t kHintBits = 0xf8;
inline constexpr uint8_t kKey = 0x08;
inline constexpr uint8_t kTime = 0x10;
inline constexpr uint8_t kPosition = 0x18;
inline constexpr uint8_t kVelocity = 0x20;
/// The length of the next array that has no such field yet. Only the encoder heeds it.
inline constexpr uint8_t kCount = 0x28;
inline constexpr uint8_t kEndOfRecord = 0x30;
inline constexpr uint8_t kEndOfArray = 0x31;
/// Version 2: hints follow the shape.
inline constexpr uint8_t kHints = 0x32;
/// Version 2: in place of cells, the shape is a sized description of a Protobuf or MessagePack
/// kind.
inline constexpr uint8_t kSerialised = 0x33;
/// From here up, a field leads a smallest-three quaternion, and its hint gives the range of that.
inline constexpr uint8_t kRotation = 0x40;
inline constexpr int kLeastRotationBits = 5;
inline constexpr int kMostRotationBits = 16;

constexpr uint8_t rotation_hint(int bits, bool is_signed) {
  return static_cast<uint8_t>(kRotation + 16 * (bits - kLeastRotationBits) + 8 * is_signed);
}
constexpr bool is_end(uint8_t cell) { return cell >= kEndOfRecord && cell < kRotation; }
}  // namespace cell

inline constexpr size_t kMaxParts = 16;
inline constexpr size_t kMaxCells = 2048;

/// A layout, prepared for coding. It never changes.
struct Layout {
  /// As it travels: the shape, which is empty under a schema, and then any hints.
  Buffer bytes;
  size_t shape_bytes = 0;
  /// Under a schema, the model's id and the kind's number in it.
  uint64_t model_id = 0;
  size_t kind_index = 0;
  /// What the shape describes. Under a schema it has no tables.
  schema::Kind kind;
  Plan plan;

  Bytes shape() const { return Bytes(bytes).first(shape_bytes); }
  bool has_cells() const { return shape_bytes != 0 && bytes[0] != cell::kSerialised; }
  /// Whether version 1 has it.
  bool is_plain() const { return bytes.empty() || (has_cells() && shape_bytes == bytes.size()); }
};

using LayoutPointer = std::shared_ptr<const Layout>;

/// A sound schema, prepared for coding. It never changes, so threads share it.
class Model {
 public:
  /// The schema must outlive the model. `id` is not 0, and tells it from other schemas.
  Model(const schema::Schema& schema, uint64_t id);

  const schema::Schema& schema() const { return schema_; }
  uint64_t id() const { return id_; }
  /// Without hints.
  const LayoutPointer& layout(size_t kind) const { return layouts_[kind]; }

 private:
  const schema::Schema& schema_;
  uint64_t id_;
  std::vector<LayoutPointer> layouts_;
};

/// The kind that a layout is of. `model` is null for an inferred one.
inline const schema::Kind& kind_of(const Model* model, const Layout& layout) {
  return model != nullptr ? model->schema().kinds[layout.kind_index] : layout.kind;
}

/// Null if the bytes, which may come from anywhere, are no layout: of that kind of the model or,
/// without a model, an inferred one.
LayoutPointer make_layout(const Model* model, size_t kind, Bytes bytes);

/// The bytes of a layout. The hints may be empty.
Buffer layout_bytes(Bytes shape, const Hints& hints);

/// The shape of a kind that schema::recognise() gave.
Buffer serialised_shape(const schema::Kind& kind);

/// Keeps the layouts last used, since a thread serves many streams of a few games.
class Layouts {
 public:
  /// As make_layout().
  LayoutPointer find(const Model* model, size_t kind, Bytes bytes);

 private:
  /// The newest first.
  std::vector<LayoutPointer> recent_;
  size_t weight_ = 0;
};

/// The decoder's `cells` are replaced.
template <typename Coder>
void code_layout(Coder& coder, Buffer& cells) {
  cells.resize(coder.uniform(cells.size(), kMaxCells + 1));
  Bit repeats;
  uint8_t usual = 2;
  for (uint8_t& cell : cells) {
    cell = coder.bit(repeats, cell == usual) ? usual : coder.uniform(cell, 256);
    if (!cell::is_end(cell)) usual = cell & ~cell::kHintBits;
  }
}

}  // namespace snaprelay::codec::records
