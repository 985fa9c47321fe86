#include "codec/encoder/records/infer_body.hpp"

namespace snaprelay::codec::records {
namespace {

/// Fewer could pass for rotations by chance.
constexpr size_t kLeastBodies = 8;

class BodySearch {
 public:
  BodySearch(std::span<const Column> columns, Bytes records, size_t record_bytes)
      : columns_(columns), records_(records), record_bytes_(record_bytes) {}

  /// The hint for a rotation whose first column is `at`, or 0.
  uint8_t rotation_hint(size_t at) const {
    const Extent largest = extent_of(at, false);
    if (largest.most > 3) return 0;
    for (const bool is_signed : {false, true}) {
      const std::array parts = {extent_of(at + 1, is_signed), extent_of(at + 2, is_signed),
                                extent_of(at + 3, is_signed)};
      int64_t most = 0;
      for (const Extent& part : parts) most = std::max({most, part.most, -part.least});
      // Upright bodies may all be just below the middle, which takes a bit less than the range.
      const int least_bits = bit_length(most) + is_signed;
      for (const int bits : {least_bits, least_bits + 1}) {
        if (bits < cell::kLeastRotationBits || bits > cell::kMostRotationBits) continue;
        const int64_t middle = is_signed ? 0 : int64_t{1} << (bits - 1);
        const bool upright = !is_signed && bits >= 8 && most_are_upright(at, middle);
        const bool tumbled =
            largest.least != largest.most && std::ranges::all_of(parts, [&](Extent part) {
              return part.least < middle && part.most > middle;
            });
        if ((upright || tumbled) && all_are_rotations(at, bits, is_signed)) {
          return cell::rotation_hint(bits, is_signed);
        }
      }
    }
    return 0;
  }

  /// Three integers, of which the bodies spread over at least two.
  bool is_position(size_t at) const {
    size_t spread = 0;
    for (size_t axis = at; axis < at + 3; ++axis) {
      const Extent extent = extent_of(axis, true);
      if (columns_[axis].width > 32 || std::max(extent.most, -extent.least) >= 1 << 26)
        return false;
      spread += extent.most - extent.least >= 16;
    }
    return spread >= 2;
  }

 private:
  struct Extent {
    int64_t least = INT32_MAX;
    int64_t most = INT32_MIN;
  };

  int64_t value(size_t at, size_t offset_bytes, bool is_signed) const {
    const uint64_t bits = columns_[at].load(&records_[offset_bytes]);
    if (columns_[at].width > 32) return INT32_MAX;
    return is_signed ? sign_extend(bits, columns_[at].width) : static_cast<int64_t>(bits);
  }

  Extent extent_of(size_t at, bool is_signed) const {
    Extent extent;
    for (size_t offset = 0; offset < records_.size(); offset += record_bytes_) {
      const int64_t own = value(at, offset, is_signed);
      extent = {std::min(extent.least, own), std::max(extent.most, own)};
    }
    return extent;
  }

  bool most_are_upright(size_t at, int64_t middle) const {
    size_t upright_bytes = 0;
    for (size_t offset = 0; offset < records_.size(); offset += record_bytes_) {
      const auto is_zero = [&](size_t part) {
        return magnitude(2 * (value(at + part, offset, false) - middle) + 1) <= 1;
      };
      if (is_zero(1) && is_zero(2) && is_zero(3)) upright_bytes += record_bytes_;
    }
    return 2 * upright_bytes >= records_.size();
  }

  /// The component left out must be the largest, give or take rounding.
  bool all_are_rotations(size_t at, int bits, bool is_signed) const {
    const int64_t range = (int64_t{1} << bits) - 1;
    for (size_t offset = 0; offset < records_.size(); offset += record_bytes_) {
      int64_t sum = 0;
      int64_t most = 0;
      for (size_t part = at + 1; part < at + 4; ++part) {
        const int64_t twice = 2 * value(part, offset, is_signed) - (is_signed ? 0 : range);
        sum += twice * twice;
        most = std::max(most, twice * twice);
      }
      if (sum + most > 2 * range * (range + 8)) return false;
    }
    return true;
  }

  std::span<const Column> columns_;
  Bytes records_;
  size_t record_bytes_;
};

}  // namespace

void mark_body(std::span<const Column> columns, Bytes records, size_t record_bytes, Buffer& cells) {
  if (records.size() < kLeastBodies * record_bytes) return;
  const BodySearch search(columns, records, record_bytes);
  const auto are_free = [&](size_t at, size_t count) {
    return at < cells.size() && at + count <= cells.size() &&
           std::all_of(&cells[at], &cells[at] + count,
                       [](uint8_t cell) { return (cell & cell::kHintBits) == 0; });
  };
  for (size_t at = 0; at < cells.size(); ++at) {
    const uint8_t hint = are_free(at, 4) ? search.rotation_hint(at) : 0;
    if (hint == 0) continue;
    cells[at] |= hint;
    for (const size_t first : {at + 4, at - 3}) {
      if (!are_free(first, 3) || !search.is_position(first)) continue;
      for (size_t axis = first; axis < first + 3; ++axis) cells[axis] |= cell::kPosition;
      break;
    }
    return;
  }
}

bool has_body(Bytes cells) {
  return std::ranges::any_of(cells, [](uint8_t cell) { return cell >= cell::kRotation; });
}

}  // namespace snaprelay::codec::records
