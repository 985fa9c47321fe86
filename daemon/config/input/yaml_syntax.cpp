#include "config/input/yaml_syntax.hpp"

#include <algorithm>
#include <optional>

#include "config/input/yaml.hpp"

namespace snaprelay::config::yaml {
namespace {

/// Takes the first line off `text`.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

/// One past the quote that closes the one at `start`; npos if the line has none.
size_t end_of_quotes(std::string_view line, size_t start) {
  for (size_t i = start + 1; i < line.size(); ++i) {
    const std::string_view escape = line[start] == '"' ? "\\" : "''";
    if (line.substr(i).starts_with(escape)) {
      ++i;
    } else if (line[i] == line[start]) {
      return i + 1;
    }
  }
  return line.npos;
}

/// Calls `visit` with the index of each character outside comments and quotes. Returns the index
/// of a quote that the line leaves open.
template <typename Visit>
std::optional<size_t> scan_line(std::string_view line, Visit visit) {
  char previous = ':';
  for (size_t i = 0; i < line.size();) {
    const char c = line[i];
    if (c == '#' && (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t')) break;
    if ((c == '"' || c == '\'') && std::string_view(":-[{,").find(previous) != line.npos) {
      const size_t end = end_of_quotes(line, i);
      if (end == line.npos) return i;
      i = end;
    } else {
      visit(i++);
    }
    if (c != ' ' && c != '\t') previous = c;
  }
  return std::nullopt;
}

struct LineFault {
  size_t index;
  std::string cause;
};

std::optional<LineFault> find_line_fault(std::string_view line) {
  const size_t content = line.find_first_not_of(" \t");
  if (content == line.npos || line[content] == '#') return std::nullopt;
  if (const size_t tab = line.find('\t'); tab < content) {
    return LineFault{tab, "this line is indented with a tab; YAML takes only spaces"};
  }
  if (line.substr(content).starts_with("```")) {
    return LineFault{content, "this is a Markdown fence; remove it, and the one at the end"};
  }
  std::optional<LineFault> fault;
  size_t bracket = 0;
  const auto open_quote = scan_line(line, [&](size_t i) {
    if (line[i] == '[') bracket = i;
    if (!fault && line.substr(i).starts_with("]:")) {
      fault = {bracket, "put an IPv6 address in quotes, as in \"[::]:7777\""};
    }
    if (!fault && i > 0 && line[i - 1] == ' ' && line.substr(i).starts_with("*:")) {
      fault = {i, "to listen on every address, write \":7777\""};
    }
  });
  if (!fault && open_quote) fault = {*open_quote, "this quote is not closed"};
  return fault;
}

/// The parser's words, or plainer ones.
std::string reword(const std::string& complaint) {
  if (complaint == "illegal map value") {
    return "unexpected \":\"; check the indentation here and the colon on the line above, and "
           "quote a value that contains \": \"";
  }
  if (complaint == "end of map not found" || complaint == "end of sequence not found" ||
      complaint == "illegal block entry") {
    return "this does not line up with the keys or list items before it; check the indentation";
  }
  if (complaint.starts_with("unknown escape") || complaint.starts_with("bad character found")) {
    return "a backslash in double quotes starts an escape; use single quotes";
  }
  const std::string quoted = quote(complaint);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace

Error too_deep(const Position& position) {
  return {position, "values are nested deeper than the limit of " + std::to_string(kMaxDepth)};
}

void screen_text(std::string_view text, const std::string& source) {
  size_t depth = 0;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const auto at = [&](size_t index) {
      return Position{source, number, static_cast<int>(index) + 1};
    };
    for (size_t i = 0; i < line.size(); ++i) {
      if (static_cast<unsigned char>(line[i]) >= ' ' || line[i] == '\t') continue;
      throw Error(at(i), "control character " + std::to_string(line[i]) + "; is this a text file?");
    }
    scan_line(line, [&](size_t i) {
      if ((line[i] == ']' || line[i] == '}') && depth > 0) --depth;
      if ((line[i] == '[' || line[i] == '{') && ++depth > kMaxDepth) throw too_deep(at(i));
    });
  }
}

Error explain_syntax_error(std::string_view text, const Position& position,
                           const std::string& complaint) {
  std::vector<Position> brackets;
  Position last{position.source, 1, 1};
  for (int number = 1; number <= position.line && !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const auto at = [&](size_t index) {
      return Position{position.source, number, static_cast<int>(index) + 1};
    };
    if (const auto fault = find_line_fault(line)) return {at(fault->index), fault->cause};
    scan_line(line, [&](size_t i) {
      if ((line[i] == ']' || line[i] == '}') && !brackets.empty()) brackets.pop_back();
      if (line[i] == '[' || line[i] == '{') brackets.push_back(at(i));
    });
    last = at(line.size());
  }
  if (!brackets.empty() && complaint.find("flow") != complaint.npos) {
    return {brackets.back(), "this bracket is not closed, or a comma is missing after it"};
  }
  return {last.line < position.line ? last : position, reword(complaint)};
}

}  // namespace snaprelay::config::yaml
