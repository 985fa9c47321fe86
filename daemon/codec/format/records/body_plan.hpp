#pragma once

#include "codec/format/records/plan.hpp"

namespace snaprelay::codec::records {

/// Whether the four fields from `index` on are a smallest-three quaternion of integers.
bool leads_rotation(const schema::Table& table, size_t index);

/// The integers that stand for -1/sqrt(2) and 1/sqrt(2) in a component of one.
schema::Range component_range(const schema::Field& field);

/// Lets the rigid-body model claim the table's first such quaternion, and its position if it can.
/// `column_of` maps fields to columns.
void plan_body(const schema::Table& table, const std::vector<uint16_t>& column_of, TablePlan& plan);

}  // namespace snaprelay::codec::records
