#include "codec/encoder/records/infer_hints.hpp"

namespace snaprelay::codec::records {
namespace {

TableHints find_table_hints(const schema::Kind& kind, size_t index, const TablePlan& plan,
                            TableSamples& samples) {
  HintSearch search{kind, index, samples, std::vector<Column>(plan.columns.size()),
                    plan.clock != kNone};
  for (const Column& column : plan.columns) search.columns[column.field] = column;
  search.hints.fields.resize(plan.columns.size());
  std::optional<size_t> key = search.table().key;
  // A child table's records repeat their keys under each parent, if they have any.
  if (!key && plan.fixed_count != 1 && !plan.nested && kind.serialisation != nullptr) {
    key = samples.find_key(search.columns, 3);
    if (key) search.hints.key = static_cast<uint16_t>(*key);
  }
  samples.match(key ? &search.columns[*key] : nullptr);
  find_readings(search);
  const std::vector<RotationHint> rotations = find_rotations(search);
  const std::vector<double> ticks = find_rates(search, rotations);
  find_spin(search, rotations, ticks);
  find_value_hints(search);

  // Saying that a word is a float only pays where another hint relies on it.
  std::vector<bool> is_used(search.columns.size());
  const TableHints& hints = search.hints;
  for (size_t field = 0; field < is_used.size(); ++field) {
    const FieldHints& own = hints.fields[field];
    if (own.rate) is_used[field] = is_used[own.rate->field] = true;
    if (!own.period.is_zero()) is_used[field] = true;
  }
  if (hints.rotation) std::fill_n(is_used.begin() + hints.rotation->first, 4, true);
  if (hints.rotation && hints.rotation->spin)
    std::fill_n(is_used.begin() + hints.rotation->spin->field, 3, true);
  for (size_t field = 0; field < is_used.size(); ++field) {
    if (search.columns[field].content != Content::word) continue;
    Reading& reading = search.hints.fields[field].reading;
    if (is_used[field] && reading == Reading::declared) reading = Reading::integer;
    if (!is_used[field] && reading == Reading::floating) reading = Reading::declared;
  }
  return std::move(search.hints);
}

bool says_nothing(const TableHints& hints) {
  return hints == TableHints{.fields = std::vector<FieldHints>(hints.fields.size())};
}

}  // namespace

FoundHints find_hints(const schema::Kind& kind, const Plan& plan,
                      std::vector<TableSamples>& tables) {
  FoundHints found;
  for (size_t index = 0; index < tables.size(); ++index) {
    found.hints.push_back(find_table_hints(kind, index, plan.tables[index], tables[index]));
    found.sporadic.push_back(found.hints.back());
    found.sporadic.back().is_sporadic =
        tables[index].resumed >= 8 && 2 * tables[index].resumed > tables[index].continued;
  }
  if (found.sporadic == found.hints) found.sporadic.clear();
  if (std::ranges::all_of(found.hints, says_nothing)) found.hints.clear();
  return found;
}

}  // namespace snaprelay::codec::records
