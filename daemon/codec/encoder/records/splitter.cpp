#include "codec/encoder/records/splitter.hpp"

namespace snaprelay::codec::records {
namespace {

bool split_around(const Layout& layout, size_t elastic, Bytes frame, const Counts& usual,
                  std::vector<Bytes>& tables) {
  const Plan& plan = layout.plan;
  const auto usual_bytes = [&](size_t part) {
    const TablePlan& table = plan.tables[part];
    return table.record_bytes * (table.fixed_count != 0 ? 1 : usual[part]);
  };
  Counts counts;
  size_t counts_read = 0;
  size_t counts_used = 0;
  tables.clear();
  for (size_t part = 0; part < plan.tables.size(); ++part) {
    const TablePlan& table = plan.tables[part];
    size_t size_bytes = usual_bytes(part);
    if (table.fixed_count == 0 && counts_used < counts_read) {
      size_bytes = counts[counts_used++] * table.record_bytes;
    } else if (part == elastic) {
      size_bytes = frame.size();
      for (size_t later = part + 1; later < plan.tables.size(); ++later)
        size_bytes -= usual_bytes(later);
    }
    if (size_bytes > frame.size() || size_bytes % table.record_bytes != 0) return false;
    for (const Column& counter : table.columns) {
      if (size_bytes == 0 || counts_read == kMaxParts) break;
      if ((layout.bytes[table.first_column + part + counter.field] & cell::kHintBits) !=
          cell::kCount)
        continue;
      counts[counts_read++] = counter.load(frame.data()) & 0xffff;
    }
    tables.push_back(frame.first(size_bytes));
    frame = frame.subspan(size_bytes);
  }
  return frame.empty();
}

}  // namespace

bool split_by_layout(const Layout& layout, Bytes frame, const Counts& usual,
                     std::vector<Bytes>& tables) {
  const Plan& plan = layout.plan;
  for (size_t elastic = plan.tables.size(); elastic-- > 0;) {
    if (plan.tables[elastic].fixed_count == 0 &&
        split_around(layout, elastic, frame, usual, tables))
      return true;
  }
  if (split_around(layout, kMaxParts, frame, usual, tables)) return true;
  // Arrays that each have a record for every player grow and shrink together.
  size_t fixed_bytes = 0;
  size_t row_bytes = 0;
  for (const TablePlan& table : plan.tables)
    (table.fixed_count != 0 ? fixed_bytes : row_bytes) += table.record_bytes;
  if (row_bytes == 0 || frame.size() < fixed_bytes) return false;
  Counts equal;
  equal.fill((frame.size() - fixed_bytes) / row_bytes);
  return split_around(layout, kMaxParts, frame, equal, tables);
}

}  // namespace snaprelay::codec::records
