#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace snaprelay::cli {

/// Text in columns, each as wide as its widest cell.
class Table {
 public:
  enum class Align : uint8_t { left, right };

  /// All the columns come before the first cell.
  void add_column(std::string heading, Align align = Align::left);
  /// Fills the rows from left to right.
  void add_cell(std::string text) { cells_.push_back(std::move(text)); }
  void append_to(std::vector<std::string>& lines) const;

 private:
  std::vector<Align> columns_;
  std::vector<std::string> cells_;
};

}  // namespace snaprelay::cli
