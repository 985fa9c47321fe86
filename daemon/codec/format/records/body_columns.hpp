#pragma once

#include <type_traits>

#include "codec/format/records/body_stats.hpp"
#include "codec/format/records/plan.hpp"

namespace snaprelay::codec::records {

/// A body as its columns hold it.
struct Pose {
  uint32_t largest = 0;
  Words parts{};
  Words place{};
};

inline bool differ(const Pose& a, const Pose& b) {
  return a.largest != b.largest ||
         (differing_words(&a.parts, &b.parts) | differing_words(&a.place, &b.place)) != 0;
}

/// Reads and writes a body's columns as vectors. The axes are cycled so that the third is up. With
/// `kPlain`, there is a position and every column is a plain word.
class BodyColumns {
 public:
  BodyColumns(const TablePlan& plan, const Body& body, size_t up)
      : body_(body), largest_(plan.columns[body.rotation]) {
    for (size_t lane = 0; lane < 3; ++lane) {
      columns_[lane] = &largest_ + 1 + lane;
      columns_[3 + lane] =
          body_.has_position ? &plan.columns[plan.position[(up + 1 + lane) % 3]] : nullptr;
    }
    const auto lane_of = [&](size_t part) { return part == 3 ? 3 : (part + 2 - up) % 3; };
    for (size_t largest = 0; largest < 4; ++largest) {
      for (size_t at = 0; at < 3; ++at) lanes_[largest][at] = lane_of(at + (at >= largest));
      lanes_[largest][3] = lane_of(largest);
    }
    is_plain_ = largest_.plain && std::ranges::all_of(columns_, [](const Column* column) {
                  return column != nullptr && column->plain;
                });
  }

  bool is_plain() const { return is_plain_; }
  const Column& largest() const { return largest_; }
  /// Those of the rotation from 0 on, and of the position from 3 on.
  const Column* const* from(size_t first) const { return &columns_[first]; }
  /// The lanes of the three components, and of the largest.
  const std::array<uint8_t, 4>& lanes(uint32_t largest) const { return lanes_[largest & 3]; }

  template <bool kPlain>
  Pose load(const uint8_t* record) const {
    return {static_cast<uint32_t>(largest_.load(record)), load_three<kPlain>(record, 0),
            kPlain || body_.has_position ? load_three<kPlain>(record, 3) : Words{}};
  }

  /// Returns the values as their columns hold them. An encoder's record is constant, and has them.
  template <bool kPlain, typename Byte>
  Words store([[maybe_unused]] Byte* record, [[maybe_unused]] size_t first, Words values) const {
    if constexpr (!std::is_const_v<Byte>) {
#pragma GCC unroll 3
      for (size_t lane = 0; lane < 3; ++lane) {
        const Column& column = *columns_[first + lane];
        const uint32_t value = values[lane];
        kPlain ? void(std::memcpy(record + column.offset_bytes, &value, 4))
               : column.store(record, value);
      }
      if (!kPlain) return load_three<false>(record, first);
    }
    return values;
  }

  Quaternion unpack(const Pose& pose) const {
    const std::array<uint8_t, 4>& lanes = lanes_[pose.largest & 3];
    const auto part = [&](size_t at) {
      return body_.scale.to_rotation(static_cast<int32_t>(pose.parts[at]));
    };
    const auto placed = [&](int32_t value, size_t at) {
      return uint64_t{static_cast<uint16_t>(value)} << 16 * lanes[at];
    };
    const int32_t a = part(0), b = part(1), c = part(2);
    return std::bit_cast<Quaternion>(placed(a, 0) | placed(b, 1) | placed(c, 2) |
                                     placed(missing_component(a, b, c), 3));
  }

 private:
  template <bool kPlain>
  Words load_three(const uint8_t* record, size_t first) const {
    const auto load = [&](size_t lane) {
      const Column& column = *columns_[first + lane];
      if (kPlain) return load_as<uint32_t>(record + column.offset_bytes);
      return static_cast<uint32_t>(column.as_integer(column.load(record)));
    };
    return Words{load(0), load(1), load(2), 0};
  }

  const Body& body_;
  const Column& largest_;
  bool is_plain_;
  std::array<const Column*, kBodyValues> columns_;
  std::array<std::array<uint8_t, 4>, 4> lanes_;
};

}  // namespace snaprelay::codec::records
