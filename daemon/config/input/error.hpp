#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace snaprelay::config {

/// Where a value was written: in a file or, with line 0, in the flag that `source` names.
struct Position {
  std::string source;
  int line = 0;
  int column = 0;

  /// "FILE:LINE:COLUMN", or the source alone.
  std::string text() const;
};

/// Bad input. what() is the whole line to print: "FILE:LINE:COLUMN: what is wrong".
class Error : public std::runtime_error {
 public:
  Error(const Position& position, const std::string& cause);
};

/// `; did you mean "x"?` if a known word is near, else `; expected a, b or c`.
std::string suggest(std::string_view word, const std::vector<std::string_view>& known);

}  // namespace snaprelay::config
