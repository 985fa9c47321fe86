#include "cli/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/assert.hpp"
#include "base/text.hpp"

namespace snaprelay::cli {

std::string clip(const std::string& text, size_t columns) {
  if (text.size() <= columns) return text;
  size_t size = std::max<size_t>(columns, 1) - 1;
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size) + '~';
}

void Table::add_cell(std::string_view text) { cells_.push_back(printable(text)); }

void Table::add_column(std::string heading, Align align) {
  SNAPRELAY_ASSERT(cells_.size() == columns_.size());
  columns_.push_back(align);
  cells_.push_back(std::move(heading));
}

void Table::append_to(std::vector<std::string>& lines) const {
  const size_t count = columns_.size();
  SNAPRELAY_ASSERT(count > 0 && cells_.size() % count == 0);
  std::vector<size_t> widths(count);
  for (size_t i = 0; i < cells_.size(); ++i) {
    widths[i % count] = std::max(widths[i % count], cells_[i].size());
  }
  for (size_t row = 0; row < cells_.size(); row += count) {
    std::string line;
    for (size_t i = 0; i < count; ++i) {
      line += columns_[i] == Align::left ? fmt::format("{:<{}}  ", cells_[row + i], widths[i])
                                         : fmt::format("{:>{}}  ", cells_[row + i], widths[i]);
    }
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace snaprelay::cli
