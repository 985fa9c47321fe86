#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace snaprelay::cli {

/// At most `columns` bytes, ending in "~" if some are missing. No character is wider than its
/// bytes.
std::string clip(const std::string& text, size_t columns);

/// Text in columns, each as wide as its widest cell. Control characters are shown as escapes.
class Table {
 public:
  enum class Align : uint8_t { left, right };

  /// All the columns come before the first cell.
  void add_column(std::string heading, Align align = Align::left);
  /// Fills the rows from left to right.
  void add_cell(std::string_view text);
  void append_to(std::vector<std::string>& lines) const;

 private:
  std::vector<Align> columns_;
  std::vector<std::string> cells_;
};

}  // namespace snaprelay::cli
