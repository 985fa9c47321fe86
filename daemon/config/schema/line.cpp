#include "config/schema/line.hpp"

#include <cmath>

#include "config/input/units.hpp"

namespace snaprelay::config::compiler {
namespace {

constexpr size_t kMaxLineBytes = 512;

class LineParser {
 public:
  explicit LineParser(const yaml::Node& node) : text_(node.text()), start_(node.text_position()) {
    if (text_.size() > kMaxLineBytes) {
      node.fail("a field's description has at most " + std::to_string(kMaxLineBytes) + " bytes");
    }
  }

  Line line() {
    Line line;
    line.name = name();
    while (accept("[")) {
      skip_blanks();
      line.lengths.push_back(take_while(is_name_character));
      if (!accept("]")) here().fail("expected \"]\" after a number, a field's name or \"rest\"");
    }
    line.hints = hints();
    return line;
  }

  std::vector<Hint> hints() {
    std::vector<Hint> hints;
    for (accept(","), skip_blanks(); at_ < text_.size(); accept(","), skip_blanks()) {
      Hint hint{name()};
      hint.name.text = lower(hint.name.text);
      if (accept("=")) hint.value = value();
      if (hint.name.text == "clock" && !accept("Hz")) accept("hz");
      hints.push_back(std::move(hint));
    }
    return hints;
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n'; }
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_name_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           c == '.' || c == '-' || static_cast<unsigned char>(c) >= 0x80;
  }

  static bool awaits_operand(std::string_view text) {
    return text.ends_with("..") || text.ends_with('*') || text.ends_with('/');
  }

  Token here() const {
    return {"", {start_.source, start_.line, start_.column + static_cast<int>(at_)}};
  }

  void skip_blanks() {
    while (at_ < text_.size() && is_blank(text_[at_])) ++at_;
  }

  bool accept(std::string_view piece) {
    skip_blanks();
    if (text_.compare(at_, piece.size(), piece) != 0) return false;
    at_ += piece.size();
    return true;
  }

  template <typename Predicate>
  Token take_while(Predicate belongs) {
    Token word = here();
    while (at_ < text_.size() && belongs(text_[at_])) word.text += text_[at_++];
    return word;
  }

  Token name() {
    skip_blanks();
    Token word = take_while(is_name_character);
    if (!word.text.empty()) return word;
    if (at_ == text_.size()) word.fail("expected a name");
    if (text_[at_] == '=') word.fail("\"=\" needs a hint before it, as in tag=1");
    if (text_[at_] == '/') word.fail("a comment starts with \"#\"");
    word.fail("unexpected " + quote(text_.substr(at_)));
  }

  /// Blanks around "..", "*" and "/" and after a comma between numbers do not end a value.
  Token value() {
    skip_blanks();
    Token word = here();
    if (accept("\"")) {
      word.text = '"' + take_while([](char c) { return c != '"'; }).text + '"';
      if (!accept("\"")) word.fail("this string has no closing quote");
      return word;
    }
    while (true) {
      word.text += take_while([](char c) { return !is_blank(c) && c != ','; }).text;
      if (accept("..")) {
        word.text += "..";
      } else if (accept("*")) {
        word.text += '*';
      } else if (text_.compare(at_, 2, "//") != 0 && accept("/")) {
        word.text += '/';
      } else if (accept(",")) {
        skip_blanks();
        if (at_ == text_.size() || !(is_digit(text_[at_]) || text_[at_] == '-')) break;
        word.text += ',';
      } else if (!awaits_operand(word.text) || at_ == text_.size()) {
        break;
      }
      skip_blanks();
    }
    if (word.text.empty()) word.fail("expected a value after \"=\"");
    return word;
  }

  std::string text_;
  Position start_;
  size_t at_ = 0;
};

}  // namespace

Line parse_line(const yaml::Node& node) { return LineParser(node).line(); }

std::vector<Hint> parse_hints(const yaml::Node& node) { return LineParser(node).hints(); }

bool is_number_word(const Token& word) {
  return !word.text.empty() &&
         (word.text[0] == '-' || (word.text[0] >= '0' && word.text[0] <= '9'));
}

double read_product(const Token& word, std::string_view text) {
  double product = 1;
  for (char sign = '*';;) {
    const size_t end = text.find_first_of("*/");
    const double factor = word.parse(parse_number, text.substr(0, end));
    if (factor != 0) product = sign == '*' ? product * factor : product / factor;
    if (factor == 0 || !std::isnormal(product)) word.fail("expected a finite number other than 0");
    if (end == text.npos) return product;
    sign = text[end];
    text.remove_prefix(end + 1);
  }
}

const Token& value_of(const Hint& hint, const char* example) {
  if (hint.value) return *hint.value;
  hint.name.fail(quote(hint.name.text) + " needs a value, as in " + hint.name.text + "=" + example);
}

void expect_no_value(const Hint& hint) {
  if (hint.value) hint.value->fail(quote(hint.name.text) + " takes no value");
}

}  // namespace snaprelay::config::compiler
