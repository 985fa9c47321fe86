#pragma once

#include "codec/format/records/motion.hpp"

// Codes a hinted quaternion (version 2): three components near where its spin takes it, and the
// fourth by its length.
namespace snaprelay::codec::records {

/// A record's quaternion, whatever form its columns have.
inline UnitQuaternion load_rotation(const TablePlan& plan, const uint8_t* record) {
  const Spin& spin = *plan.spin;
  const auto component = [&](size_t part) {
    const Column& column = plan.columns[spin.columns[part]];
    const uint64_t bits = column.load(record);
    if (column.content == Content::floating) return unit_of_float(column.split(bits));
    return spin.scale.to_unit(static_cast<int32_t>(column.as_integer(bits)));
  };
  if (!plan.hints.rotation->has_largest)
    return {component(0), component(1), component(2), component(3)};
  const size_t largest = plan.columns[spin.columns[0]].load(record) & 3;
  UnitQuaternion parts{};
  for (size_t at = 0; at < 3; ++at) parts[at + (at >= largest)] = component(1 + at);
  parts[largest] = completing_component(parts, largest);
  return parts;
}

template <typename Coder>
class SpinCoder {
 public:
  SpinCoder(Coder& coder, const TableContext& context, Step<Coder>& step,
            MotionCoder<Coder>& motions)
      : coder_(coder),
        context_(context),
        plan_(context.plan),
        hint_(*plan_.hints.rotation),
        step_(step),
        motions_(motions) {}

  /// Comes after the record's other columns. `changed` has a bit for each of the four that did, and
  /// `code_plainly(at)` codes a column by itself.
  template <typename Plainly>
  [[gnu::noinline]] void code(uint32_t changed, Plainly code_plainly) {
    predict();
    const size_t largest =
        hint_.has_largest ? code_largest((changed & 1) != 0) : largest_component(ahead_);
    const int64_t sign = code_sign(largest, (changed >> largest & 1) != 0);
    for (size_t at = 0; at < 3; ++at) {
      const size_t own = at + (at >= largest);
      const size_t part = hint_.has_largest ? 1 + at : own;
      if ((changed >> part & 1) != 0 &&
          !code_component(part, sign * ahead_[own], sign * bend_[own])) {
        code_plainly(plan_.spin->columns[part]);
      }
    }
    if (!hint_.has_largest && (changed >> largest & 1) != 0)
      code_fourth(largest, sign * ahead_[largest] < 0);
  }

 private:
  const Column& column_of(size_t part) const { return plan_.columns[plan_.spin->columns[part]]; }

  void predict() {
    ahead_ = load_rotation(plan_, step_.old);
    if (!hint_.spin) return;
    UnitVector mean{};
    UnitVector change{};
    spread_ = 0;
    for (size_t axis = 0; axis < 3; ++axis) {
      const Column& rate = plan_.columns[plan_.spin->rates[axis]];
      const Drift drift = drift_by_rate(rate, *hint_.spin, rate.load(step_.old),
                                        rate.load(step_.now), step_.ticks, -kUnitBits);
      mean[axis] = limit_to_unit(drift.mean);
      change[axis] = limit_to_unit(drift.change);
    }
    ahead_ = spun(ahead_, mean, hint_.is_w_first, hint_.is_spin_local);
    bend_ = rotated(ahead_, change, 0, hint_.is_w_first, hint_.is_spin_local);
    for (const int64_t part : change) spread_ += std::abs(part) / 4;
  }

  size_t code_largest(bool has_changed) {
    const Column& column = column_of(0);
    const uint64_t old = column.load(step_.old);
    if (!has_changed) return old & 3;
    const BitMeter meter(coder_, context_, column);
    const uint64_t bits = column.load(step_.now);
    const size_t likely = largest_component(ahead_);
    const size_t largest = (likely + coder_.symbol(context_.hinted->largest[likely == (old & 3)],
                                                   (bits - likely) & 3)) &
                           3;
    const uint64_t rest = code_number(coder_, context_.hinted->fourth, bits >> 2);
    step_.store(column, rest << 2 | largest);
    return largest;
  }

  /// A quaternion and its negative are the same rotation.
  int64_t code_sign(size_t largest, bool may_flip) {
    const bool is_negative = ahead_[largest] < 0;
    if (hint_.has_largest) return is_negative ? -1 : 1;
    const bool flips =
        Coder::kEncodes && (load_rotation(plan_, step_.now)[largest] < 0) != is_negative;
    return may_flip && coder_.bit(context_.hinted->flips[is_negative], flips) ? -1 : 1;
  }

  /// False if there is no prediction to code it by.
  bool code_component(size_t part, int64_t target, int64_t bend) {
    const Column& column = column_of(part);
    const Stats& stats = context_.stats;
    const uint16_t entry = stats.entries[plan_.first_column + plan_.spin->columns[part]].stats;
    ColumnStats& own = context_.stats.columns[entry - 1];
    if (!hint_.spin || own.motion == 0) return false;
    const ComponentScale& scale = plan_.spin->scale;
    if (column.content == Content::floating) {
      motions_.code_near(column, own, {target, bend, spread_, -kUnitBits});
    } else {
      motions_.code_near(column, own,
                         {scale.to_parts(target) + scale.middle(), scale.to_parts(bend),
                          scale.to_parts(spread_), kIntegerUnit});
    }
    return true;
  }

  void code_fourth(size_t part, bool is_negative) {
    const Column& column = column_of(part);
    const BitMeter meter(coder_, context_, column);
    const int64_t size = completing_component(load_rotation(plan_, step_.now), part);
    const int64_t value = is_negative ? -size : size;
    const ComponentScale& scale = plan_.spin->scale;
    const uint64_t likely =
        column.content == Content::floating
            ? bits_of(column.format(), Real::of(value, -kUnitBits))
            : static_cast<uint64_t>((scale.to_parts(value) + scale.middle() + 8) >> 4);
    const uint64_t miss = fold_sign(sign_extend(column.load(step_.now) - likely, column.width));
    step_.store(column, likely + unfold_sign(code_number(coder_, context_.hinted->fourth, miss)));
  }

  Coder& coder_;
  const TableContext& context_;
  const TablePlan& plan_;
  const RotationHint& hint_;
  Step<Coder>& step_;
  MotionCoder<Coder>& motions_;
  /// Where the mean spin takes the quaternion, what the spin's change would add, and its size.
  UnitQuaternion ahead_{};
  UnitQuaternion bend_{};
  int64_t spread_ = 0;
};

}  // namespace snaprelay::codec::records
