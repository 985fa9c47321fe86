#pragma once

#include <array>
#include <cstddef>

#include "base/direction.hpp"

namespace snaprelay {

inline constexpr std::array<Direction, 2> kDirections = {Direction::to_client,
                                                         Direction::to_server};

template <typename Value>
struct PerDirection {
  Value& operator[](Direction direction) { return values[static_cast<size_t>(direction)]; }
  const Value& operator[](Direction direction) const {
    return values[static_cast<size_t>(direction)];
  }
  /// In the order of kDirections.
  std::array<Value, 2> values;
};

}  // namespace snaprelay
