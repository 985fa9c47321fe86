#include "codec/format/records/body_plan.hpp"

#include "codec/format/records/history.hpp"

namespace snaprelay::codec::records {
namespace {

/// Quaternion components beyond this would overflow the rotation's arithmetic.
constexpr double kMaxComponentBound = 1 << 20;

/// A position that has a rate is better predicted from that.
bool position_joins_body(const TablePlan& plan) {
  return std::ranges::all_of(plan.position, [&](uint16_t at) {
    if (at == kNone || at == plan.key) return false;
    const Column& column = plan.columns[at];
    return column.content != Content::floating && column.width <= 32 && column.rate == kNone;
  });
}

}  // namespace

bool leads_rotation(const schema::Table& table, size_t index) {
  if (table.fields[index].meaning != schema::Meaning::quaternion_largest) return false;
  if (index + 4 > table.fields.size()) return false;
  for (size_t part = index; part < index + 4; ++part) {
    const schema::Field& field = table.fields[part];
    if (!schema::is_integer(field) || schema::width_bits(field) > 32 || table.key == part)
      return false;
    if (part != index && field.meaning != schema::Meaning::quaternion) return false;
  }
  return schema::width_bits(table.fields[index]) >= 2;
}

schema::Range component_range(const schema::Field& field) {
  if (field.bounds) return *field.bounds;
  const auto most = static_cast<double>(low_bits(static_cast<int>(schema::width_bits(field)) - 1));
  return field.type == schema::Type::signed_integer ? schema::Range{-most, most}
                                                    : schema::Range{0, 2 * most + 1};
}

void plan_body(const schema::Table& table, const std::vector<uint16_t>& column_of,
               TablePlan& plan) {
  for (size_t index = 0; index < table.fields.size(); ++index) {
    if (!leads_rotation(table, index)) continue;
    const schema::Range range = component_range(table.fields[index + 1]);
    if (range.min < -kMaxComponentBound || range.max > kMaxComponentBound) continue;
    plan.body = Body{column_of[index],
                     {static_cast<int64_t>(range.min), static_cast<int64_t>(range.max)},
                     position_joins_body(plan)};
    for (size_t part = 0; part < 4; ++part) plan.claim(column_of[index] + part);
    if (plan.body->has_position) {
      for (const uint16_t at : plan.position) plan.claim(at);
    }
    plan.group_track_bytes = sizeof(BodyTrack);
    plan.keeps_order = true;
    plan.motions_use_neighbours = false;
    return;
  }
}

}  // namespace snaprelay::codec::records
