#pragma once

#include "codec/format/records/plan.hpp"

namespace snaprelay::codec::records {

/// The table with those of the hints that a schema could have declared.
schema::Table with_hints(schema::Table table, const TableHints& hints);

/// Adds the others to that table's plan. `column_of` maps fields to columns.
void plan_hints(const TableHints& hints, const std::vector<uint16_t>& column_of, TablePlan& plan);

}  // namespace snaprelay::codec::records
