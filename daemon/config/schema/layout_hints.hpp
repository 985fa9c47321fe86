#pragma once

#include "config/schema/types.hpp"

namespace snaprelay::config::compiler {

/// The hints that say how a field is written, and not what it means.
extern const yaml::Words kLayoutHintWords;
/// The values of `as`, in the order of MessagePack's forms from kShortest on.
extern const yaml::Words kNumberFormWords;

/// A type with the lines of hints around it taken off.
class LayoutHints {
 public:
  explicit LayoutHints(const TypeExpression& type);

  const TypeExpression& core() const { return *core_; }
  /// The innermost first.
  const std::vector<const TypeExpression*>& lines() const { return lines_; }

  /// The outermost by that name; null if there is none.
  const Hint* take(std::string_view name);
  bool has(std::string_view name) const { return LayoutHints(*this).take(name) != nullptr; }
  bool take_flag(std::string_view name);
  /// Fails at a hint that nothing has taken.
  void expect_all_taken() const;

 private:
  const TypeExpression* core_;
  std::vector<const TypeExpression*> lines_;
  std::vector<const Hint*> left_;
};

/// An integer of either sign, as two's complement.
uint64_t read_bits(const Token& word, std::string_view text);

/// `[!]FIELD[&MASK][==A,B...|!=A,B...]`
struct Condition {
  explicit Condition(const Token& word);

  Token field;
  uint64_t mask = ~uint64_t{0};
  std::vector<uint64_t> values = {0};
  bool negated = true;
  /// It picks one layout among several, and is no mere flag.
  bool is_case = false;
};

/// What `else` stands for after these conditions.
Condition otherwise(const std::vector<Condition>& earlier, const Token& word);

}  // namespace snaprelay::config::compiler
