#include "config/input/units.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <optional>
#include <span>

#include "config/input/error.hpp"

namespace snaprelay::config {
namespace {

struct Unit {
  /// Lower case, between spaces.
  std::string_view spellings;
  double scale;
};

constexpr std::array<Unit, 7> kTimeUnits = {{
    {" ns ", 1e-9},
    {" us \u00b5s \u03bcs usec microsecond microseconds ", 1e-6},
    {" ms msec msecs millisecond milliseconds ", 1e-3},
    {" s sec secs second seconds ", 1},
    {" m min mins minute minutes ", 60},
    {" h hr hrs hour hours ", 3600},
    {" d day days ", 86400},
}};
constexpr std::array<Unit, 7> kSizeUnits = {{
    {" b byte bytes ", 1},
    {" kb ", 1e3},
    {" mb ", 1e6},
    {" gb ", 1e9},
    {" k ki kib ", 0x1p10},
    {" m mi mib ", 0x1p20},
    {" g gi gib ", 0x1p30},
}};
constexpr std::array<Unit, 7> kRateUnits = {{
    {" bit bits bit/s bits/s bps ", 1},
    {" kbit kbits kbit/s kbits/s kbps ", 1e3},
    {" mbit mbits mbit/s mbits/s mbps ", 1e6},
    {" gbit gbits gbit/s gbits/s gbps ", 1e9},
    {" byte/s bytes/s ", 8},
    {" kib/s ", 8 * 0x1p10},
    {" mib/s ", 8 * 0x1p20},
}};
/// Bytes with a capital B and bits with a small one, as everywhere else.
constexpr std::array<Unit, 4> kCasedRateUnits = {
    {{" b/s ", 1}, {" kb/s ", 1e3}, {" mb/s ", 1e6}, {" gb/s ", 1e9}}};
constexpr double kMaxDurationSeconds = 1e9;

[[noreturn]] void refuse_text(std::string_view text, const std::string& cause) {
  throw std::invalid_argument(quote(text) + " " + cause);
}

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

std::optional<double> scale_of(std::span<const Unit> units, std::string_view unit) {
  if (unit.empty() || unit.find(' ') != unit.npos) return std::nullopt;
  const std::string word = " " + lower(unit) + " ";
  for (const Unit& known : units) {
    if (known.spellings.find(word) != known.spellings.npos) return known.scale;
  }
  return std::nullopt;
}

struct Quantity {
  double value = 0;
  /// What follows the number.
  std::string_view unit;
};

std::optional<Quantity> split_quantity(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || !std::isfinite(value)) return std::nullopt;
  return Quantity{value, trimmed(text.substr(end - text.data()))};
}

/// A number that is not negative, and its unit. `kind` completes "is not ...".
Quantity read_amount(std::string_view text, const std::string& kind) {
  const std::optional<Quantity> quantity = split_quantity(text);
  if (!quantity) refuse_text(text, "is not " + kind);
  if (quantity->value < 0) refuse_text(text, "must not be negative");
  if (quantity->unit.starts_with(',')) {
    refuse_text(text, "has a comma; write decimals with a point, and no thousands separator");
  }
  return *quantity;
}

std::string short_number(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.10g", value);
  return text.data();
}

template <typename Integer>
Integer parse_whole(std::string_view text) {
  std::string digits = lower(trimmed(text));
  if (digits.starts_with('+')) digits.erase(0, 1);
  const bool hexadecimal = digits.starts_with("0x") && digits.find('-') == digits.npos;
  if (hexadecimal) digits.erase(0, 2);
  // Generators that know only floats write 1200 as 1200.0.
  if (!hexadecimal && digits.ends_with(".0")) digits.resize(digits.size() - 2);
  Integer value = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value, hexadecimal ? 16 : 10);
  if (error == std::errc::result_out_of_range) refuse_text(text, "is too large");
  if (error == std::errc{} && end == last) return value;
  if (std::is_unsigned_v<Integer> && digits.starts_with('-')) {
    refuse_text(text, "must not be negative");
  }
  refuse_text(text, "is not a whole number; write digits only");
}

}  // namespace

bool parse_boolean(std::string_view text) {
  const std::string word = lower(trimmed(text));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  refuse_text(text, "is neither true nor false");
}

int64_t parse_integer(std::string_view text) { return parse_whole<int64_t>(text); }

uint64_t parse_unsigned(std::string_view text) { return parse_whole<uint64_t>(text); }

double parse_number(std::string_view text) {
  const std::optional<Quantity> quantity = split_quantity(text);
  if (!quantity || !quantity->unit.empty()) refuse_text(text, "is not a number such as 12 or 0.5");
  return quantity->value;
}

Duration parse_duration(std::string_view text) {
  const std::string kind = "a duration such as 20ms or 1.5s";
  const Quantity first = read_amount(text, kind);
  if (first.unit.empty()) {
    if (first.value == 0) return {};
    const std::string number = short_number(first.value);
    refuse_text(text, "needs a unit; write " + number + "ms or " + number + "s");
  }
  double seconds = 0;
  double previous_scale = HUGE_VAL;
  for (std::string_view rest = text; !rest.empty();) {
    const std::optional<Quantity> part = split_quantity(rest);
    if (!part || part->value < 0) refuse_text(text, "is not " + kind);
    size_t unit_size = 0;
    while (unit_size < part->unit.size() && !is_decimal_digit(part->unit[unit_size])) ++unit_size;
    const auto scale = scale_of(kTimeUnits, trimmed(part->unit.substr(0, unit_size)));
    if (!scale || *scale >= previous_scale) {
      refuse_text(text, "is not " + kind + "; the units are us, ms, s, min, h and d");
    }
    seconds += part->value * *scale;
    previous_scale = *scale;
    rest = part->unit.substr(unit_size);
  }
  if (seconds > kMaxDurationSeconds) refuse_text(text, "is too long");
  return from_seconds(seconds);
}

double parse_percentage(std::string_view text) {
  const std::string kind = "a percentage such as 2% or 0.5%";
  const auto [value, unit] = read_amount(text, kind);
  if (unit.empty() && value != 0) {
    const std::string as_fraction = value <= 1 ? short_number(value * 100) + "% or " : "";
    refuse_text(text, "needs a percent sign; write " + as_fraction + short_number(value) + "%");
  }
  if (!unit.empty() && unit != "%" && lower(unit) != "percent") refuse_text(text, "is not " + kind);
  if (value > 100) refuse_text(text, "is more than 100%");
  return value / 100;
}

uint64_t parse_bytes(std::string_view text) {
  const std::string kind = "a size such as 1200, 64KiB or 2MiB";
  const auto [value, unit] = read_amount(text, kind);
  const std::optional<double> scale = unit.empty() ? 1 : scale_of(kSizeUnits, unit);
  if (!scale) refuse_text(text, "is not " + kind);
  if (*scale == 1 && value != std::floor(value))
    refuse_text(text, "is not a whole number of bytes");
  if (value * *scale > 0x1p53) refuse_text(text, "is too large");
  return static_cast<uint64_t>(std::llround(value * *scale));
}

double parse_rate(std::string_view text) {
  const std::string kind = "a rate such as 512kbit/s or 2Mbit/s";
  const auto [value, unit] = read_amount(text, kind);
  if (unit.empty()) {
    if (value == 0) return 0;
    const std::string number = short_number(value);
    refuse_text(text, "needs a unit; write " + number + "kbit/s or " + number + "Mbit/s");
  }
  if (const auto scale = scale_of(kRateUnits, unit)) {
    return value * *scale * (unit.ends_with("Bps") ? 8 : 1);
  }
  if (const auto scale = scale_of(kCasedRateUnits, unit)) {
    return value * *scale * (unit.find('B') != unit.npos ? 8 : 1);
  }
  refuse_text(text, "is not " + kind);
}

std::string format_duration(Duration duration) {
  const double seconds = to_seconds(duration);
  if (seconds >= 3600) return short_number(seconds / 3600) + "h";
  if (seconds >= 1 || seconds == 0) return short_number(seconds) + "s";
  return short_number(seconds * 1000) + "ms";
}

std::string format_bytes(uint64_t bytes) {
  constexpr std::array<std::string_view, 4> kNames = {" bytes", "KiB", "MiB", "GiB"};
  size_t unit = 0;
  for (; unit + 1 < kNames.size() && bytes > 0 && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return std::to_string(bytes).append(kNames[unit]);
}

}  // namespace snaprelay::config
