#pragma once

#include "codec/format/records/coder.hpp"
#include "codec/format/records/plan.hpp"

// What stands in for a schema when there is none: a row of parts, each one record or an array.
namespace snaprelay::codec::records {

/// A layout is a string of cells: one per field, and one that ends each part.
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

/// A layout, prepared for coding: a table per part.
struct Layout {
  Buffer cells;
  Plan plan;
};

/// Keeps the layouts last used, since a thread serves many streams of a few games.
class Layouts {
 public:
  /// Valid until the next call. Null if the cells are no layout.
  const Layout* find(Bytes cells);

 private:
  std::vector<Layout> recent_;
  size_t next_ = 0;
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
