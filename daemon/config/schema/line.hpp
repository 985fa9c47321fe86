#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/input/yaml.hpp"

// The words of one line of a schema, such as `f32[3] position bounds=0..800`.
namespace snaprelay::config::compiler {

/// A piece of a line that knows where it stands.
struct Token {
  std::string text;
  Position position;

  [[noreturn]] void fail(const std::string& cause) const { throw Error(position, cause); }

  /// `parser(piece)`, with its std::invalid_argument turned into an Error here.
  template <typename Parser>
  auto parse(Parser parser, std::string_view piece) const {
    try {
      return parser(piece);
    } catch (const std::invalid_argument& fault) {
      fail(fault.what());
    }
  }
};

struct Hint {
  /// In lower case.
  Token name;
  /// What follows "=". A string keeps its double quotes.
  std::optional<Token> value;
};

struct Line {
  /// A type or, left of the colon, a field's name.
  Token name;
  /// What stands in each pair of brackets, outermost first.
  std::vector<Token> lengths;
  std::vector<Hint> hints;
};

Line parse_line(const yaml::Node& node);
/// A line of hints with no type before them.
std::vector<Hint> parse_hints(const yaml::Node& node);

bool is_number_word(const Token& word);
/// A number other than 0, such as "0.01", "1/128" or "60*2/3", which `text` holds for `word`.
double read_product(const Token& word, std::string_view text);
/// The hint's value; `example` is for the error if it has none.
const Token& value_of(const Hint& hint, const char* example);
void expect_no_value(const Hint& hint);

}  // namespace snaprelay::config::compiler
