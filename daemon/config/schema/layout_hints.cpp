#include "config/schema/layout_hints.hpp"

#include <algorithm>

#include "config/input/units.hpp"

namespace snaprelay::config::compiler {

const yaml::Words kLayoutHintWords = {"if",       "else",       "optional", "default",  "min",
                                      "size",     "offsets_of", "until",    "inline",   "protobuf",
                                      "msgpack",  "field",      "map",      "unpacked", "always",
                                      "required", "as"};
const yaml::Words kNumberFormWords = {
    "shortest",        "uint8", "uint16",  "uint32",  "uint64", "int8", "int16",
    "int32",           "int64", "float32", "float64", "signed", "bool", "whole_or_float64",
    "whole_or_float32"};

LayoutHints::LayoutHints(const TypeExpression& type) : core_(&type) {
  for (; core_->is == TypeExpression::Is::hinted; core_ = core_->inner) {
    lines_.insert(lines_.begin(), core_);
    for (const Hint& hint : core_->layout_hints) left_.push_back(&hint);
  }
}

const Hint* LayoutHints::take(std::string_view name) {
  const auto is_named = [&](const Hint* hint) { return hint->name.text == name; };
  const auto found = std::find_if(left_.begin(), left_.end(), is_named);
  const Hint* hint = found == left_.end() ? nullptr : *found;
  std::erase_if(left_, is_named);
  return hint;
}

bool LayoutHints::take_flag(std::string_view name) {
  const Hint* hint = take(name);
  if (hint != nullptr) expect_no_value(*hint);
  return hint != nullptr;
}

void LayoutHints::expect_all_taken() const {
  if (left_.empty()) return;
  static const std::map<std::string, std::string> kUses = {
      {"until", "an array with empty brackets, outside Protobuf and MessagePack"},
      {"offsets_of", "a counted array of integers, outside Protobuf and MessagePack"},
      {"field", "a field of a Protobuf message or MessagePack map"},
      {"map", "an array with empty brackets in Protobuf or MessagePack"},
      {"unpacked", "a repeated Protobuf field"},
      {"always", "Protobuf"},
      {"required", "a struct in Protobuf or MessagePack, outside arrays"},
      {"as", "MessagePack"}};
  const Token& name = left_[0]->name;
  const auto use = kUses.find(name.text);
  name.fail(quote(name.text) + (use != kUses.end() ? " is for " + use->second
                                                   : " has no use inside Protobuf or MessagePack"));
}

uint64_t read_bits(const Token& word, std::string_view text) {
  return text.starts_with('-') ? static_cast<uint64_t>(word.parse(parse_integer, text))
                               : word.parse(parse_unsigned, text);
}

Condition::Condition(const Token& word) : field(word) {
  std::string_view text = word.text;
  const size_t equals = std::min(text.find("=="), text.find("!="));
  if (equals != text.npos) {
    negated = text[equals] == '!';
    is_case = !negated;
    values.clear();
    for (std::string_view rest = text.substr(equals + 1); !rest.empty();) {
      const std::string_view value = rest.substr(1, rest.find(',', 1) - 1);
      values.push_back(read_bits(word, value));
      rest.remove_prefix(1 + value.size());
    }
    text = text.substr(0, equals);
  } else if (text.starts_with('!')) {
    negated = false;
    text.remove_prefix(1);
  }
  if (const size_t sign = text.find('&'); sign != text.npos) {
    mask = read_bits(word, text.substr(sign + 1));
    text = text.substr(0, sign);
  }
  if (text.empty() || text.find_first_of("=<>!|") != text.npos) {
    word.fail(
        "expected a condition such as if=moving, if=!moving, if=flags&4, if=type==2,3 or "
        "if=type!=0");
  }
  field.text = text;
}

Condition otherwise(const std::vector<Condition>& earlier, const Token& word) {
  if (earlier.empty()) word.fail("\"else\" must follow a field with \"if\"");
  Condition result = earlier.back();
  // Takes in the cases of the same field that come just before.
  for (auto other = earlier.rbegin() + 1; result.is_case && other != earlier.rend(); ++other) {
    if (!other->is_case || other->field.text != result.field.text || other->mask != result.mask)
      break;
    result.values.insert(result.values.end(), other->values.begin(), other->values.end());
  }
  result.negated = !result.negated;
  return result;
}

}  // namespace snaprelay::config::compiler
