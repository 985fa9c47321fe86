#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "base/text.hpp"

// What this folder's parsers share.
namespace snaprelay::address_syntax {

[[noreturn]] inline void refuse(std::string_view text, const std::string& cause) {
  throw std::invalid_argument(quote(text) + " " + cause);
}

inline std::optional<uint32_t> decimal(std::string_view text) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace snaprelay::address_syntax
