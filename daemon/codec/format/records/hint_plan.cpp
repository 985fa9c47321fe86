#include "codec/format/records/hint_plan.hpp"

namespace snaprelay::codec::records {
namespace {

void plan_spin(const RotationHint& hint, const std::vector<uint16_t>& column_of, TablePlan& plan) {
  Spin& spin = plan.spin.emplace(Spin{.scale = {hint.least, hint.most, hint.has_largest}});
  for (size_t part = 0; part < 4; ++part) {
    const uint16_t at = spin.columns[part] = column_of[hint.first + part];
    Column& column = plan.columns[at];
    column.rotation_part = static_cast<uint8_t>(1 + part);
    column.needs_motion = hint.spin && !(hint.has_largest && part == 0);
    if (plan.clock == at) plan.clock = kNone;
  }
  for (size_t axis = 0; axis < 3 && hint.spin; ++axis) {
    spin.rates[axis] = column_of[hint.spin->field + axis];
  }
}

}  // namespace

schema::Table with_hints(schema::Table table, const TableHints& hints) {
  if (hints.key) table.key = hints.key;
  for (size_t index = 0; index < hints.fields.size(); ++index) {
    const FieldHints& own = hints.fields[index];
    schema::Field& field = table.fields[index];
    if (own.reading != Reading::declared) {
      field.type =
          own.reading == Reading::floating ? schema::Type::floating : schema::Type::signed_integer;
    }
    if (own.reading >= Reading::zigzag) field.period = 0;
    if (!own.period.is_zero()) field.period = std::bit_cast<double>(bits_of(kFloat64, own.period));
    if (own.rate) field.rate_field = own.rate->field;
  }
  return table;
}

void plan_hints(const TableHints& hints, const std::vector<uint16_t>& column_of, TablePlan& plan) {
  plan.hints = hints;
  if (hints.rotation) plan_spin(*hints.rotation, column_of, plan);
  for (size_t at = 0; at < plan.columns.size(); ++at) {
    Column& column = plan.columns[at];
    const FieldHints& own = hints.fields[column.field];
    if (own.reading >= Reading::zigzag) plan.recoded.push_back(static_cast<uint16_t>(at));
    // A rotation is coded last, so its columns are not known in time to be rates.
    if (column.rate != kNone && plan.columns[column.rate].rotation_part != 0) column.rate = kNone;
    if (!own.common.empty()) column.common = plan.common_columns++;
    if (!own.rate || column.rate == kNone || column.rotation_part != 0) continue;
    column.has_gain = column.needs_motion = true;
    plan.timed.push_back(static_cast<uint16_t>(at));
    // A rate tells all that a neighbour could.
    plan.motions_use_neighbours = false;
  }
}

}  // namespace snaprelay::codec::records
