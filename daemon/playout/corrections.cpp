#include "playout/corrections.hpp"

#include <algorithm>
#include <cmath>

namespace snaprelay::playout {

void Corrections::carry(const SnapshotFields& fields, const Snapshot& before,
                        const Snapshot& after) {
  spare_.assign(after.channels.size(), {});
  for_each_continued(fields, before, after, [&](size_t from, size_t to, const schema::Field*) {
    spare_[to] = errors_[from];
  });
  errors_.swap(spare_);
}

void Corrections::add(size_t channel, const schema::Field* field, double drawn, double right,
                      Duration fade_time) {
  const double amount = field ? difference(*field, right, drawn) : drawn - right;
  const double total = errors_[channel].amount + amount;
  if (amount == 0 || !std::isfinite(total) || fade_time <= Duration{}) return;
  errors_[channel] = {total, fade_time};
}

void Corrections::fade(Duration elapsed) {
  for (Error& error : errors_) {
    if (error.remaining <= elapsed) {
      error = {};
      continue;
    }
    error.amount *= 1 - to_seconds(elapsed) / to_seconds(error.remaining);
    error.remaining -= elapsed;
  }
}

void Corrections::apply(const SnapshotFields& fields, const Snapshot& snapshot,
                        std::span<double> numbers) const {
  for (const Record& record : snapshot.records) {
    const TableFields& table = fields.tables[record.table];
    for (size_t i = 0; i < table.numbers(); ++i) {
      const double amount = errors_[record.first_channel + i].amount;
      double& number = numbers[record.first_channel + i];
      if (amount == 0 || !std::isfinite(number)) continue;
      const schema::Field* field = i < table.scalars.size() ? table.scalars[i].field : nullptr;
      if (field && field->bounds && field->period <= 0) {
        number = std::clamp(number + amount, std::min(field->bounds->min, number),
                            std::max(field->bounds->max, number));
      } else {
        number += amount;
      }
    }
  }
}

}  // namespace snaprelay::playout
