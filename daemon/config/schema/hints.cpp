#include "config/schema/hints.hpp"

#include <algorithm>
#include <numbers>

#include "config/input/units.hpp"
#include "config/schema/layout_hints.hpp"

namespace snaprelay::config::compiler {
namespace {

using schema::Field;
using schema::Meaning;
using schema::Role;
using schema::Smoothing;

// In the order of their enums; meanings start at the second.
const yaml::Words kMeaningWords = {
    "position", "velocity", "angle", "quaternion", "quaternion_largest",
    "counter",  "time",     "enum",  "flags"};
const yaml::Words kSmoothingWords = {"step", "linear", "angle", "quaternion"};
const yaml::Words kOtherHintWords = {"key",      "tag",   "bounds",     "wrap", "rate", "smooth",
                                     "teleport", "owner", "last_input", "step", "clock"};

/// `tag.type=2` tags one field of a struct, such as a header that all messages share.
constexpr std::string_view kInnerTagPrefix = "tag.";

std::optional<size_t> index_of_word(const yaml::Words& words, std::string_view word) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) return std::nullopt;
  return found - words.begin();
}

void expect_integer(const Hint& hint, const PendingField& slot) {
  if (is_whole_number(slot.field)) return;
  hint.name.fail(quote(hint.name.text) + " is for integers, and " + quote(slot.path) +
                 " is not one");
}

double positive_value(const Token& word) {
  const double value = word.parse(parse_number, word.text);
  if (value <= 0) word.fail("expected a number above 0");
  return value;
}

double positive_product(const Token& word, std::string_view text) {
  const double value = read_product(word, text);
  if (value < 0) word.fail("expected a number above 0");
  return value;
}

/// "60Hz", "1000/16", or the unit that the field counts.
double clock_rate(const Token& word) {
  std::string text = lower(word.text);
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}};
  for (const auto& [unit, hz] : kUnits) {
    if (text == unit) return hz;
  }
  if (text.ends_with("khz")) text.replace(text.size() - 3, 3, "*1000");
  if (text.ends_with("hz")) text.resize(text.size() - 2);
  if (text.find_first_not_of("0123456789.*/e+-") != text.npos) {
    word.fail(
        "expected how much the field gains in a second, such as 60Hz, or its unit: s, ms, us or "
        "ns");
  }
  return positive_product(word, text);
}

double full_turn(const Token& word) {
  if (lower(word.text) == "degrees") return 360;
  if (lower(word.text) == "radians") return 2 * std::numbers::pi;
  if (word.text[0] > '9')
    word.fail("unknown unit " + quote(word.text) + suggest(word.text, {"degrees", "radians"}));
  return positive_value(word);
}

/// "0..800" for every component, or "0..800,0..600" with a range for each.
schema::Range bounds_for(const Token& word, size_t component, size_t components) {
  const size_t ranges = 1 + std::count(word.text.begin(), word.text.end(), ',');
  if (ranges != 1 && ranges != components) {
    word.fail(std::to_string(ranges) + " ranges for " + std::to_string(components) +
              " components; give one for all, or one for each");
  }
  std::string_view text = word.text;
  for (size_t i = 0; ranges > 1 && i < component; ++i) text.remove_prefix(text.find(',') + 1);
  text = text.substr(0, text.find(','));
  const size_t dots = text.find("..");
  if (dots == std::string_view::npos) {
    word.fail("expected a range such as 0..800, not " + quote(text));
  }
  const schema::Range range{word.parse(parse_number, text.substr(0, dots)),
                            word.parse(parse_number, text.substr(dots + 2))};
  if (range.min >= range.max) word.fail("in " + quote(text) + ", the lower bound must come first");
  return range;
}

void apply_meaning(const Hint& hint, Meaning meaning, PendingField& slot, bool whole_group) {
  Field& field = slot.field;
  field.meaning = meaning;
  slot.meaning = &hint;
  if (meaning == Meaning::angle && hint.value) {
    field.period = full_turn(*hint.value);
  } else {
    expect_no_value(hint);
  }
  if (meaning == Meaning::quaternion_largest) expect_integer(hint, slot);
  const bool is_vector = whole_group && slot.siblings <= schema::kMaxComponents &&
                         meaning >= Meaning::position && meaning <= Meaning::quaternion;
  field.component = is_vector ? slot.sibling : 0;
  field.components = is_vector ? slot.siblings : 1;
}

/// `whole_group`: the hint's line made all the slot's siblings too.
void apply_hint(const Hint& hint, PendingField& slot, bool whole_group) {
  const std::string& name = hint.name.text;
  Field& field = slot.field;
  if (const std::optional<size_t> meaning = index_of_word(kMeaningWords, name)) {
    apply_meaning(hint, static_cast<Meaning>(*meaning + 1), slot, whole_group);
  } else if (name == "bounds") {
    field.bounds =
        bounds_for(value_of(hint, "0..800"), slot.sibling, whole_group ? slot.siblings : 1);
  } else if (name == "wrap") {
    field.period = positive_value(value_of(hint, "256"));
  } else if (name == "step") {
    const Token& word = value_of(hint, "0.01");
    if (field.type != schema::Type::floating) {
      hint.name.fail("\"step\" is for f32 and f64, and " + quote(slot.path) + " is neither");
    }
    field.step = positive_product(word, word.text);
  } else if (name == "clock") {
    field.clock_hz = clock_rate(value_of(hint, "60Hz"));
  } else if (name == "smooth") {
    const Token& word = value_of(hint, "linear");
    const std::optional<size_t> smoothing = index_of_word(kSmoothingWords, lower(word.text));
    if (!smoothing)
      word.fail("unknown smoothing " + quote(word.text) + suggest(word.text, kSmoothingWords));
    field.smoothing = static_cast<Smoothing>(*smoothing);
    slot.smoothing = &hint;
  } else if (name == "teleport" && hint.value) {
    field.teleport_distance = positive_value(*hint.value);
  } else if (name == "teleport") {
    field.role = Role::teleport;
  } else if (name == "tag") {
    value_of(hint, "1");
    slot.tag = &hint;
  } else if (name == "rate") {
    value_of(hint, "velocity");
  } else {
    expect_no_value(hint);
    if (field.type != schema::Type::bytes) expect_integer(hint, slot);
    if (name == "key") {
      slot.key = &hint;
    } else {
      field.role = name == "owner" ? Role::owner : Role::last_input;
    }
  }
}

void apply_inner_tag(const Hint& hint, const std::string& outer_path,
                     std::span<PendingField> slots) {
  value_of(hint, "1");
  const std::string wanted = hint.name.text.substr(kInnerTagPrefix.size());
  const std::string prefix = outer_path.empty() ? "" : outer_path + ".";
  yaml::Words known;
  for (PendingField& slot : slots) {
    if (!slot.path.starts_with(prefix)) continue;
    known.push_back(std::string_view(slot.path).substr(prefix.size()));
    if (lower(known.back()) == wanted) {
      slot.tag = &hint;
      return;
    }
  }
  if (known.empty()) hint.name.fail("this is not a struct; write tag=VALUE");
  hint.name.fail("the struct has no field " + quote(wanted) + suggest(wanted, known));
}

void check_hint_names(const std::vector<Hint>& hints) {
  const Hint* meaning = nullptr;
  for (const Hint& hint : hints) {
    const Token& name = hint.name;
    if (index_of_word(kMeaningWords, name.text)) {
      if (meaning != nullptr) {
        name.fail("a field has one meaning, and this one is already " + quote(meaning->name.text));
      }
      meaning = &hint;
    } else if (!index_of_word(kOtherHintWords, name.text) &&
               !name.text.starts_with(kInnerTagPrefix)) {
      if (name.text[0] >= '0' && name.text[0] <= '9')
        name.fail("a hint's value follows \"=\", as in tag=1");
      yaml::Words known = kMeaningWords;
      known.insert(known.end(), kOtherHintWords.begin(), kOtherHintWords.end());
      known.insert(known.end(), kLayoutHintWords.begin(), kLayoutHintWords.end());
      name.fail("unknown hint " + quote(name.text) + suggest(name.text, known));
    }
    for (const Hint* earlier = hints.data(); earlier != &hint; ++earlier) {
      if (earlier->name.text == name.text && earlier->value.has_value() == hint.value.has_value()) {
        name.fail(quote(name.text) + " is given twice");
      }
    }
  }
}

}  // namespace

std::string_view meaning_word(Meaning meaning) {
  return meaning == Meaning::none ? "" : kMeaningWords[static_cast<size_t>(meaning) - 1];
}

void apply_hints(const std::vector<Hint>& hints, const std::string& path,
                 std::span<PendingField> slots) {
  check_hint_names(hints);
  for (const Hint& hint : hints) {
    if (hint.name.text.starts_with(kInnerTagPrefix)) {
      apply_inner_tag(hint, path, slots);
      continue;
    }
    if ((hint.name.text == "key" || hint.name.text == "tag" || hint.name.text == "clock") &&
        slots.size() > 1) {
      hint.name.fail(quote(hint.name.text) +
                     " goes on a single field, not on an array or a struct" +
                     (hint.name.text == "tag" ? "; tag.FIELD=VALUE reaches into a struct" : ""));
    }
    for (size_t at = 0; at < slots.size(); ++at) {
      PendingField& slot = slots[at];
      if (slot.field.type == schema::Type::bytes && hint.name.text != "tag" &&
          hint.name.text != "key") {
        hint.name.fail(quote(hint.name.text) + " is for numbers, and " + quote(slot.path) +
                       " is a byte string");
      }
      apply_hint(hint, slot,
                 slot.sibling <= at && at - slot.sibling + slot.siblings <= slots.size());
    }
  }
}

}  // namespace snaprelay::config::compiler
