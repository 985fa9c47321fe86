#pragma once

#include <string>

#include "link/types.hpp"

// A key is written as 64 hexadecimal digits.
namespace snaprelay::config {

inline constexpr size_t kMaxKeyFileBytes = 4096;

std::string format_key(const link::Key& key);
std::optional<link::Key> parse_key(std::string_view text);

/// A secret key's file: the key on a line of its own, among comments.
std::string format_key_file(const link::Key& secret_key, const link::Key& public_key);
std::optional<link::Key> parse_key_file(std::string_view bytes);

}  // namespace snaprelay::config
