#include "analyze/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace snaprelay::analyze {

std::string format_number(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  const size_t first = text[0] == '-' ? 1 : 0;
  for (size_t end = std::min(text.find('.'), text.size()); end > first + 3; end -= 3) {
    text.insert(end - 3, ",");
  }
  return text;
}

std::string format_count(uint64_t count, std::string_view noun) {
  return format_number(static_cast<double>(count)) + " " + std::string(noun) +
         (count == 1 ? "" : "s");
}

}  // namespace snaprelay::analyze
