#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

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

/// The text in double quotes, made safe and short enough for a one-line message.
std::string quote(std::string_view text);

/// `; did you mean "x"?` if a known word is near, else `; expected a, b or c`.
std::string suggest(std::string_view word, const std::vector<std::string_view>& known);

/// ASCII lower case.
std::string lower(std::string_view text);

}  // namespace snaprelay::config
