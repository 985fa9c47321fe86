#include "codec/encoder/records/record_choices.hpp"

#include "codec/encoder/records/series.hpp"
#include "codec/format/records/context.hpp"

namespace snaprelay::codec::records {

uint32_t RecordChoices::ticks(const TablePlan& plan, const uint8_t* old, const uint8_t* now,
                              uint32_t before) {
  const auto value = [](const Column& column, const uint8_t* record) {
    const uint64_t bits = column.load(record);
    return column.content == Content::floating ? to_double(Real::of(column.split(bits)))
                                               : static_cast<double>(column.as_integer(bits));
  };
  double xx = 0, xy = 0, yy = 0, rounding = 0;
  for (const uint16_t at : plan.timed) {
    const Column& column = plan.columns[at];
    const Column& rate = plan.columns[column.rate];
    const RateHint& hint = *plan.hints.fields[column.field].rate;
    const double x = ((value(rate, old) + value(rate, now)) / 2 - hint.zero) * to_double(hint.gain);
    const double y = value(column, now) - value(column, old);
    xx += x * x, xy += x * y, yy += y * y;
    if (column.content != Content::floating) rounding += 1;
  }
  if (xx == 0 || xy <= 0) return before;
  const double best = std::clamp(std::round(xy / xx), 1.0, double{kMaxTicks});
  const auto error = [&](double ticks) {
    return yy - 2 * ticks * xy + ticks * ticks * xx + rounding;
  };
  // Naming other ticks takes a few bits, which halving the error does not always earn back.
  return error(before) <= 2 * error(best) ? before : static_cast<uint32_t>(best);
}

}  // namespace snaprelay::codec::records
