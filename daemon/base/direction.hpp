#pragma once

#include <cstdint>
#include <string_view>

namespace snaprelay {

enum class Direction : uint8_t { to_client, to_server };

constexpr Direction opposite(Direction direction) {
  return direction == Direction::to_client ? Direction::to_server : Direction::to_client;
}

constexpr std::string_view name(Direction direction) {
  return direction == Direction::to_client ? "to_client" : "to_server";
}

}  // namespace snaprelay
