#include "config/input/yaml_syntax.hpp"

#include <algorithm>
#include <optional>

namespace snaprelay::config::yaml {
namespace {

/// Takes the first line off `text`.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::string_view without_comment(std::string_view line) {
  return line.starts_with('#') ? "" : line.substr(0, line.find(" #"));
}

struct LineFault {
  size_t index;
  std::string cause;
};

/// Guesses, which is safe because the parser has already refused the file.
std::optional<LineFault> find_line_fault(std::string_view line) {
  const size_t content = line.find_first_not_of(" \t");
  if (content == line.npos || line[content] == '#') return std::nullopt;
  if (const size_t tab = line.find('\t'); tab < content) {
    return LineFault{tab, "this line is indented with a tab; YAML takes only spaces"};
  }
  if (line.substr(content).starts_with("```")) {
    return LineFault{content, "this is a Markdown fence; remove it, and the one at the end"};
  }
  if (const size_t open = line.find_first_of("\"'"); open != line.npos) {
    const bool starts_value = open == content || line[open - 1] == ' ';
    if (!starts_value || line.find(line[open], open + 1) != line.npos) return std::nullopt;
    return LineFault{open, "this quote is not closed"};
  }
  line = without_comment(line);
  if (const size_t open = line.rfind('[', line.find("]:"));
      open != line.npos && line.find("]: ") == line.npos && line.find("]:") < line.size() - 2) {
    return LineFault{open, "put an IPv6 address in quotes, as in \"[::]:7777\""};
  }
  if (const size_t blank = line.find(" *:"); blank != line.npos) {
    return LineFault{blank + 1, "to listen on every address, write \":7777\""};
  }
  return std::nullopt;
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

void refuse_control_characters(std::string_view text, const std::string& source) {
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; };
  const auto found = std::find_if(text.begin(), text.end(), is_control);
  if (found == text.end()) return;
  const std::string_view before(text.begin(), found);
  throw Error({source, static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1,
               static_cast<int>(before.size() - before.rfind('\n'))},
              "control character " + std::to_string(*found) + "; is this a text file?");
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
    const std::string_view code = without_comment(line);
    for (size_t i = 0; i < code.size(); ++i) {
      if ((code[i] == ']' || code[i] == '}') && !brackets.empty()) brackets.pop_back();
      if (code[i] == '[' || code[i] == '{') brackets.push_back(at(i));
    }
    last = at(line.size());
  }
  if (!brackets.empty() && complaint.find("flow") != complaint.npos) {
    return {brackets.back(), "this bracket is not closed, or a comma is missing after it"};
  }
  return {last.line < position.line ? last : position, reword(complaint)};
}

}  // namespace snaprelay::config::yaml
