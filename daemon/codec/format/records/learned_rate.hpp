#pragma once

#include "codec/format/records/context.hpp"
#include "codec/format/records/scale.hpp"

// How far a column's rate takes it in a step, where no hint gives the gain between the two.
namespace snaprelay::codec::records {

/// The mean and the change of a rate over the step, times the step's duration.
struct Travel {
  int32_t mean = 0;
  int32_t change = 0;
};

template <typename Coder>
Travel travel_by_rate(const TableContext& context, const Step<Coder>& step, const Column& column) {
  const Column& rate = context.plan.columns[column.rate];
  const MotionStats* motion = motion_of(context, column.rate);
  const auto read = [&](const uint8_t* record) -> int64_t {
    const uint64_t bits = rate.load(record);
    if (motion != nullptr) return limit_change(amount_of(rate, *motion, bits));
    if (rate.content == Content::integer) {
      return limit_change(scale_by(rate.as_integer(bits), -kIntegerUnit));
    }
    return limit_change(to_fixed(rate.split(bits), kIntegerUnit));
  };
  const int64_t before = read(step.old);
  const int64_t after = read(step.now);
  return {limit_change((after + before) * step.duration >> 5),
          limit_change((after - before) * step.duration >> 5)};
}

inline int32_t with_gain(const MotionStats& motion, int32_t travel) {
  return limit_change(int64_t{travel} * motion.rate_gain >> 20);
}

inline void learn_gain(MotionStats& motion, int32_t travel, int32_t by_rate, int32_t change) {
  if (travel == 0 || change == 0 || (travel < 0) != (change < 0)) return;
  int64_t gain = motion.rate_gain;
  if (size_of(change) > 2 * size_of(by_rate) || 2 * size_of(change) < size_of(by_rate)) {
    const int64_t seen = int64_t{change} * (1 << 20) / travel;
    gain = gain == 0 ? seen : seen > gain ? gain + gain / 32 + 1 : gain - gain / 32;
  } else {
    gain += size_of(change) > size_of(by_rate) ? (gain >> 9) + 1 : -(gain >> 9) - 1;
  }
  motion.rate_gain = static_cast<uint32_t>(std::clamp<int64_t>(gain, 0, INT32_MAX));
}

}  // namespace snaprelay::codec::records
