#pragma once

#include "codec/records/coder.hpp"
#include "codec/records/plan.hpp"

// What stands in for a schema when there is none: a header, records that fill the frame, a trailer.
namespace snaprelay::codec::records {

/// A layout is a string of cells, one per field; each of its three parts ends with kEndOfPart.
namespace cell {
/// A field has 2 to the power of these bits in bytes.
inline constexpr uint8_t kSizeBits = 3;
inline constexpr uint8_t kBigEndian = 4;
inline constexpr uint8_t kHintBits = 0x38;
inline constexpr uint8_t kKey = 0x08;
inline constexpr uint8_t kTime = 0x10;
inline constexpr uint8_t kPosition = 0x18;
inline constexpr uint8_t kVelocity = 0x20;
inline constexpr uint8_t kEndOfPart = 0x28;
}  // namespace cell

inline constexpr size_t kLayoutParts = 3;

/// A layout, prepared for coding.
struct Layout {
  Buffer cells;
  /// Of the header, a record and the trailer. A part of 0 bytes has no table.
  std::array<size_t, kLayoutParts> part_bytes = {};
  Plan plan;

  /// False if the frame does not fit.
  bool split(Bytes frame, std::vector<Bytes>& tables) const;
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

/// The decoder's `cells` are replaced. False if they are too many.
template <typename Coder>
bool code_layout(Coder& coder, Buffer& cells) {
  Bit repeats;
  uint32_t last = 2;
  for (size_t at = 0, parts = 0; parts < kLayoutParts; ++at) {
    if (at == kLayoutParts * (kMaxFieldsPerTable + 1)) return false;
    if constexpr (!Coder::kEncodes) cells.resize(at + 1);
    const uint32_t cell = coder.bit(repeats, cells[at] == last)
                              ? last
                              : coder.uniform(cells[at], cell::kEndOfPart + 1);
    cells[at] = static_cast<uint8_t>(cell);
    if (cell == cell::kEndOfPart) {
      ++parts;
    } else {
      last = cell & ~cell::kHintBits;
    }
  }
  return true;
}

}  // namespace snaprelay::codec::records
