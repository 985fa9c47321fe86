#include "config/schema/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>
#include <set>

#include "config/schema/built_in.hpp"
#include "config/schema/hints.hpp"
#include "config/schema/outline.hpp"

namespace snaprelay::config {
namespace {

using compiler::OutlineLine;
using schema::Meaning;

/// The shortest that reads back as the same double.
std::string number_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string yaml_scalar(const std::string& text) {
  if (!text.empty() && text.find_first_of(":#'") == text.npos &&
      std::isalpha(static_cast<unsigned char>(text[0])) != 0 && lower(text) != "null")
    return text;
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

/// A name of letters, digits and "_" that `taken` lacks, and that no length could mistake.
std::string claim_name(std::string_view wanted, std::set<std::string>& taken,
                       const std::string& ending = "") {
  constexpr size_t kMaxLetters = 24;
  std::string stem;
  for (const char c : wanted.substr(0, kMaxLetters)) {
    if (c != ']') stem += std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '_';
  }
  if (stem.empty() || std::isalpha(static_cast<unsigned char>(stem[0])) == 0 ||
      lower(stem) == "rest" || compiler::built_in_type(stem, false)) {
    stem.insert(0, "field");
  }
  std::string name = stem;
  for (int number = 2; !taken.insert(name + ending).second; ++number)
    name = stem + "_" + std::to_string(number);
  return name;
}

class MessagePrinter {
 public:
  explicit MessagePrinter(const schema::Kind& kind) : kind_(kind) {}

  std::string print(const std::string& name) {
    OutlineLine message = compiler::outline_of(kind_);
    message.name = name;
    name_members(message, "", {});
    print(message, "  ");
    return text_;
  }

 private:
  const schema::Field& field_of(const OutlineLine& line) const {
    return kind_.tables[line.table].fields[line.field];
  }

  /// No name repeats one further out, where a rate or a count would then find the wrong one.
  void name_members(OutlineLine& outer, const std::string& path, std::set<std::string> taken) {
    std::string stem;
    for (OutlineLine& line : outer.members) {
      const bool is_component =
          line.fields == 1 && line.length.empty() && field_of(line).components > 1;
      if (!is_component) {
        line.name = claim_name(line.name, taken);
        continue;
      }
      // Neighbours named so make a vector again.
      const size_t component = field_of(line).component;
      if (component == 0 || stem.empty()) stem = claim_name(vector_stem(line), taken, "_x");
      line.name = stem + "_" + "xyzw"[component];
      if (component > 0) line.name = claim_name(line.name, taken);
    }
    for (OutlineLine& line : outer.members) {
      if (line.fields != 0) columns_[{line.table, line.field}] = {path + line.name, line.fields};
      const bool is_array = !line.length.empty();
      name_members(line, is_array ? "" : path + line.name + ".",
                   line.starts_record ? std::set<std::string>{} : taken);
    }
  }

  std::string vector_stem(const OutlineLine& line) const {
    if (kind_.serialisation) return std::string(compiler::meaning_word(field_of(line).meaning));
    const std::string stem = line.name.substr(0, line.name.find('['));
    return stem.ends_with("_x") || stem.ends_with(".x") ? stem.substr(0, stem.size() - 2) : stem;
  }

  std::string rate_hint(const OutlineLine& line) const {
    const schema::Field& field = field_of(line);
    const auto rate =
        field.rate_field ? columns_.find({line.table, *field.rate_field}) : columns_.end();
    if (rate == columns_.end()) return "";
    const auto& [path, count] = rate->second;
    if (count != line.fields &&
        (field.meaning != Meaning::quaternion || count != 3 || line.fields != 4))
      return "";
    return " rate=" + path + (field.rate_scale != 0 ? "*" + number_text(field.rate_scale) : "");
  }

  std::string hints(const OutlineLine& line) const {
    const schema::Field& field = field_of(line);
    std::string text;
    const auto amount = [&](const char* name, double value) {
      if (value != 0) text += name + number_text(value);
    };
    const bool is_keyed = kind_.tables[line.table].key == line.field && line.fields == 1;
    if (is_keyed) text += " key";
    if (field.meaning != Meaning::none)
      text += " " + std::string(compiler::meaning_word(field.meaning));
    amount(field.meaning == Meaning::angle ? "=" : " wrap=", field.period);
    if (field.bounds && field.bounds->min < field.bounds->max) {
      text += " bounds=" + number_text(field.bounds->min) + ".." + number_text(field.bounds->max);
    }
    amount(" step=", field.step);
    amount(" clock=", field.clock_hz);
    amount(" teleport=", field.teleport_distance);
    // Inferred fields say nothing of smoothing, and then get what is usual for their meaning.
    if (field.smoothing != schema::Smoothing::step &&
        field.smoothing != compiler::usual_smoothing(field)) {
      text += field.smoothing == schema::Smoothing::angle ? " smooth=angle" : " smooth=linear";
    }
    constexpr std::array<const char*, 4> kRoles = {"", " teleport", " owner", " last_input"};
    return text + kRoles[static_cast<size_t>(field.role)] + rate_hint(line);
  }

  void print(const OutlineLine& line, const std::string& indent) {
    std::string length = line.length;
    if (line.counted != nullptr) {
      length = "[" + columns_[{line.counted->count_table, line.counted->count_field}].first + "]";
    }
    std::string layout = line.layout_hints;
    const std::string own_key = " field=\"" + line.name + "\"";
    if (layout.ends_with(own_key)) layout.resize(layout.size() - own_key.size());
    if (line.type.empty()) {
      text_ += indent + yaml_scalar(line.name + length + layout) + ":\n";
      for (const OutlineLine& member : line.members) print(member, indent + "  ");
      return;
    }
    const size_t sized = std::min(line.type.find('['), line.type.size());
    text_ += indent + yaml_scalar(line.name) + ": " +
             yaml_scalar(line.type.substr(0, sized) + length + line.type.substr(sized) + layout +
                         (line.fields != 0 ? hints(line) : "")) +
             "\n";
  }

  const schema::Kind& kind_;
  /// By table and field: the path from its record, and how many columns the line has.
  std::map<std::pair<size_t, size_t>, std::pair<std::string, size_t>> columns_;
  std::string text_;
};

}  // namespace

std::string schema_text(const schema::Schema& schema) {
  std::string text = "version: 2\n";
  if (!schema.name.empty()) text += "name: " + yaml_scalar(schema.name) + "\n";
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    std::string messages;
    std::set<std::string> taken;
    for (const schema::Kind& kind : schema.kinds) {
      if (kind.direction != direction) continue;
      messages +=
          MessagePrinter(kind).print(claim_name(kind.name.empty() ? "message" : kind.name, taken));
    }
    if (!messages.empty()) text += "\n" + std::string(name(direction)) + ":\n" + messages;
  }
  return text;
}

}  // namespace snaprelay::config
