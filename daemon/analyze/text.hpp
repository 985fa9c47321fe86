#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace snaprelay::analyze {

/// Such as "28,832.0".
std::string format_number(double value, int decimals = 0);
/// "1 player", "2,000 players".
std::string format_count(uint64_t count, std::string_view noun);

}  // namespace snaprelay::analyze
