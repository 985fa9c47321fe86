#include "codec/encoder/records/describe.hpp"

#include <cstdio>
#include <deque>
#include <numbers>

#include "codec/encoder/records/series.hpp"
#include "schema/recognise/recognise.hpp"

namespace snaprelay::codec::records {
namespace {

using schema::Meaning;

bool is_count(const Layout& layout, size_t part, size_t field) {
  const size_t at = layout.plan.tables[part].first_column + part + field;
  return layout.has_cells() && (layout.bytes[at] & cell::kHintBits) == cell::kCount;
}

/// For each array that has one, the part and the field that count it.
std::vector<std::optional<std::pair<uint16_t, uint16_t>>> find_counters(const Layout& layout) {
  std::vector<std::optional<std::pair<uint16_t, uint16_t>>> counters(layout.plan.tables.size());
  std::deque<std::pair<uint16_t, uint16_t>> unused;
  for (size_t part = 0; part < counters.size(); ++part) {
    const TablePlan& table = layout.plan.tables[part];
    if (table.fixed_count == 0 && !unused.empty()) {
      counters[part] = unused.front();
      unused.pop_front();
    }
    for (size_t field = 0; field < table.columns.size(); ++field) {
      if (is_count(layout, part, field)) unused.emplace_back(part, field);
    }
  }
  return counters;
}

/// To six digits, which undoes the rounding of 0.01 to a float.
std::string short_number(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.6g", value);
  return text.data();
}

double plain_step(Real step) {
  const double value = to_double(step);
  const double divisor = std::round(1 / value);
  return std::abs(divisor * value - 1) < 1e-6 ? 1 / divisor : value;
}

/// An integer is taken for signed if it has values just below 0, and none half way round.
schema::Type type_by_values(const Column& column, const std::vector<const uint8_t*>& records) {
  if (holds_floats(column, records)) return schema::Type::floating;
  std::array<bool, 4> quarters = {};
  for (const uint8_t* record : records) quarters[column.load(record) >> (column.width - 2)] = true;
  const bool is_signed = column.width >= 32 || (quarters[3] && !quarters[1] && !quarters[2]);
  return is_signed ? schema::Type::signed_integer : schema::Type::unsigned_integer;
}

void make_vector(schema::Table& table, size_t first, size_t count, Meaning meaning,
                 const std::string& name) {
  for (size_t at = 0; at < count; ++at) {
    schema::Field& field = table.fields[first + at];
    field.meaning = meaning;
    field.component = static_cast<uint8_t>(at);
    field.components = static_cast<uint8_t>(count);
    if (!name.empty()) field.name = count == 1 ? name : name + "[" + std::to_string(at) + "]";
  }
}

class TableDescriber {
 public:
  TableDescriber(const Layout& layout, size_t index, schema::Kind& kind)
      : layout_(layout),
        index_(index),
        plan_(layout.plan.tables[index]),
        kind_(kind),
        table_(kind.tables[index]),
        hints_(plan_.hints) {
    hints_.fields.resize(table_.fields.size());
  }

  void describe(Bytes bytes) {
    std::vector<const uint8_t*> records;
    for (size_t at = 0; at < bytes.size(); at += plan_.record_bytes) records.push_back(&bytes[at]);
    if (hints_.key) table_.key = hints_.key;
    for (const Column& column : plan_.columns) describe_field(column, records);
    for (size_t field = 0; field < table_.fields.size(); ++field) field += describe_rates(field);
    if (hints_.rotation) {
      describe_rotation(*hints_.rotation);
    } else if (plan_.body) {
      describe_body();
    }
  }

 private:
  /// A serialisation's fields keep the names that say where they are.
  std::string named(const char* name) const { return layout_.has_cells() ? name : ""; }

  void describe_field(const Column& column, const std::vector<const uint8_t*>& records) {
    schema::Field& field = table_.fields[column.field];
    const FieldHints& own = hints_.fields[column.field];
    if (layout_.has_cells()) {
      const bool counts = is_count(layout_, index_, column.field);
      const bool is_key = table_.key == column.field;
      field.name = counts ? "count" : is_key ? "id" : "at_" + std::to_string(field.offset_bytes);
      if (field.meaning == Meaning::none)
        field.type =
            counts || is_key ? schema::Type::unsigned_integer : type_by_values(column, records);
    }
    if (own.reading == Reading::zigzag) schema::mark_zigzag(kind_, index_, column.field);
    if (own.reading == Reading::floating || own.reading == Reading::steps)
      table_.fields[column.field].type = schema::Type::floating;
    schema::Field& marked = table_.fields[column.field];
    if (own.reading == Reading::steps) marked.step = plain_step(own.step);
    if (own.period.is_zero()) return;
    marked.period = to_double(own.period) * (marked.step != 0 ? marked.step : 1);
    if (std::abs(marked.period - 2 * std::numbers::pi) < 1e-3) marked.period = 2 * std::numbers::pi;
    marked.meaning = Meaning::angle;
  }

  /// Returns how many fields after this one belong to its vector.
  size_t describe_rates(size_t first) {
    const std::optional<RateHint>& rate = hints_.fields[first].rate;
    if (!rate || table_.fields[rate->field].meaning != Meaning::none) return 0;
    const auto continues = [&](size_t at) {
      const std::optional<RateHint>& next = hints_.fields[first + at].rate;
      return next && next->field == rate->field + at &&
             table_.fields[next->field].meaning == Meaning::none && first + at != rate->field;
    };
    size_t count = 1;
    while (count < 3 && first + count < table_.fields.size() && continues(count)) ++count;
    make_vector(table_, first, count, Meaning::position, named("position"));
    make_vector(table_, rate->field, count, Meaning::velocity, named("velocity"));
    for (size_t at = 0; at < count; ++at) {
      table_.fields[first + at].rate_field = rate->field + at;
      schema::Field& speed = table_.fields[rate->field + at];
      if (layout_.has_cells() && schema::is_integer(speed) && rate->zero == 0)
        speed.type = schema::Type::signed_integer;
    }
    return count - 1;
  }

  void describe_rotation(const RotationHint& hint) {
    const bool has_largest = hint.has_largest && hint.unpacking == Unpacking::none;
    const size_t first = hint.first + has_largest;
    if (has_largest)
      make_vector(table_, hint.first, 1, Meaning::quaternion_largest, named("largest"));
    make_vector(table_, first, 4 - has_largest, Meaning::quaternion, named("rotation"));
    for (size_t at = first; at < hint.first + 4U; ++at) {
      schema::Field& field = table_.fields[at];
      if (hint.unpacking != Unpacking::none) field.type = schema::Type::floating;
      if (schema::is_integer(field))
        field.bounds = schema::Range{1.0 * hint.least, 1.0 * hint.most};
      if (layout_.has_cells() && schema::is_integer(field) && hint.least < 0)
        field.type = schema::Type::signed_integer;
      field.rate_field.reset();
      if (hint.spin && at - first < 3) field.rate_field = hint.spin->field + at - first;
    }
    if (hint.spin) make_vector(table_, hint.spin->field, 3, Meaning::none, named("spin"));
  }

  void describe_body() {
    const size_t first = plan_.columns[plan_.body->rotation].field;
    make_vector(table_, first, 1, Meaning::quaternion_largest, named("largest"));
    make_vector(table_, first + 1, 3, Meaning::quaternion, named("rotation"));
    if (plan_.body->has_position)
      make_vector(table_, plan_.columns[plan_.position[0]].field, 3, Meaning::position,
                  named("position"));
  }

  const Layout& layout_;
  size_t index_;
  const TablePlan& plan_;
  schema::Kind& kind_;
  schema::Table& table_;
  TableHints hints_;
};

void describe_lengths(const Layout& layout, std::span<const Bytes> tables, schema::Kind& kind) {
  const auto counters = find_counters(layout);
  const bool has_one_uncounted = uncounted_arrays(layout) == 1;
  bool only_structs_follow = true;
  for (size_t part = tables.size(); part-- > 0;) {
    schema::Table& table = kind.tables[part];
    const bool is_array = table.count != schema::Count::fixed;
    table.name = is_array ? "records" : kind.name;
    if (counters[part]) {
      table.count = schema::Count::counted;
      std::tie(table.count_table, table.count_field) = *counters[part];
    } else if (is_array && !(has_one_uncounted && only_structs_follow)) {
      table.count = schema::Count::fixed;
      table.fixed_count = std::max<size_t>(tables[part].size() / table.record_bytes, 1);
    }
    only_structs_follow &= !is_array;
  }
}

std::string counted(size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string traits_of(const TablePlan& plan, const schema::Table& table) {
  std::string text;
  const auto add = [&](bool holds, const std::string& words) {
    text += holds ? (text.empty() ? ": " : ", ") + words : "";
  };
  const auto count = [&](auto holds) {
    return static_cast<size_t>(std::ranges::count_if(table.fields, holds));
  };
  const size_t floats =
      count([](const schema::Field& field) { return field.type == schema::Type::floating; });
  const size_t angles =
      count([](const schema::Field& field) { return field.meaning == Meaning::angle; });
  add(table.key.has_value(), "a key");
  add(floats != 0, counted(floats, "float"));
  std::vector<double> steps;
  for (const schema::Field& field : table.fields) {
    if (field.step == 0 || std::ranges::count(steps, field.step) != 0) continue;
    steps.push_back(field.step);
    add(true, counted(count([&](const schema::Field& other) { return other.step == field.step; }),
                      "float") +
                  " in steps of " + short_number(field.step));
  }
  add(!plan.timed.empty(), counted(plan.timed.size(), "field") + " with a velocity");
  add(angles != 0, counted(angles, "angle"));
  add(plan.body.has_value(), "a rigid body");
  add(plan.spin.has_value(),
      plan.spin && plan.hints.rotation->spin ? "a quaternion with its spin" : "a quaternion");
  add(plan.hints.has_own_ticks || plan.hints.is_sporadic,
      "records that are updated at their own times");
  return text;
}

}  // namespace

size_t uncounted_arrays(const Layout& layout) {
  if (!layout.has_cells()) return 0;
  const auto counters = find_counters(layout);
  size_t count = 0;
  for (size_t part = 0; part < counters.size(); ++part)
    count += layout.plan.tables[part].fixed_count == 0 && !counters[part];
  return count;
}

schema::Kind describe_kind(const Layout& layout, std::span<const Bytes> tables) {
  schema::Kind kind = layout.kind;
  if (layout.has_cells()) {
    kind.name = "frame";
    describe_lengths(layout, tables, kind);
  }
  for (size_t index = 0; index < tables.size(); ++index)
    TableDescriber(layout, index, kind).describe(tables[index]);
  return kind;
}

std::vector<std::string> describe_in_words(const Layout& layout, const schema::Kind& kind,
                                           std::span<const Bytes> tables) {
  std::vector<std::string> lines;
  for (size_t index = 0; index < tables.size(); ++index) {
    const TablePlan& plan = layout.plan.tables[index];
    const schema::Table& table = kind.tables[index];
    const size_t fields =
        table.fields.size() - std::ranges::count(table.fields, true, &schema::Field::bookkeeping);
    if (fields == 0 || (plan.nested && tables[index].empty())) continue;
    std::string line =
        plan.fixed_count == 1
            ? (layout.has_cells() ? "a struct" : "a message")
            : "an array of " + counted(tables[index].size() / plan.record_bytes, "record");
    line += " of ";
    if (layout.has_cells()) line += counted(plan.record_bytes, "byte") + " in ";
    line += counted(fields, "field") + traits_of(plan, table);
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace snaprelay::codec::records
