#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.hpp"

// Values as people write them, in any letter case and with or without a space before the unit.
// Each throws std::invalid_argument with a cause that quotes the text and shows the right spelling.
namespace snaprelay::config {

/// true, yes, on; false, no, off.
bool parse_boolean(std::string_view text);
/// Decimal ("010" is ten), or hexadecimal after 0x.
int64_t parse_integer(std::string_view text);
uint64_t parse_unsigned(std::string_view text);
/// Any finite number.
double parse_number(std::string_view text);

/// "20ms", "1.5 s", "1m30s". Only 0 needs no unit.
Duration parse_duration(std::string_view text);
/// "2%" gives 0.02. Only 0 needs no unit.
double parse_percentage(std::string_view text);
/// "1200", "64KiB", "1 MB".
uint64_t parse_bytes(std::string_view text);
/// "512kbit", "2 Mbit/s", "10Mbps", "100kB/s"; in bits per second.
double parse_rate(std::string_view text);

/// In a spelling that the parsers take.
std::string format_duration(Duration duration);
std::string format_bytes(uint64_t bytes);

}  // namespace snaprelay::config
