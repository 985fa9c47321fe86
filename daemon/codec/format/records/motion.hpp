#pragma once

#include "codec/format/records/hinted_motion.hpp"
#include "codec/format/records/learned_rate.hpp"
#include "codec/format/records/nearest_record.hpp"
#include "codec/format/records/predictor.hpp"

// Codes the columns of a changed record that have a MotionStats.
namespace snaprelay::codec::records {

template <typename Coder>
class MotionCoder {
 public:
  MotionCoder(Coder& coder, const TableContext& context, Step<Coder>& step)
      : coder_(coder), context_(context), plan_(context.plan), step_(step) {}

  /// Comes before a record's columns.
  void start() {
    feedback_ = {};
    was_steady_ = false;
    near_ = context_.neighbours != nullptr && plan_.motions_use_neighbours
                ? nearest_.find(context_, step_)
                : context_.blank_track;
  }

  int roughness() const { return feedback_.roughness; }

  /// The column is known to have changed.
  void code(const Column& column, ColumnStats& own) {
    if (column.has_gain || column.common != kNone) return code_hinted(column, own);
    code_extrapolated(column, own);
  }

  /// Where a value is expected to be, a change that may be worth adding in part, and a size that
  /// the error may grow with, all in units of 2^unit.
  struct Target {
    int64_t value, bend, spread;
    int unit;
  };

  /// The same for a column whose value another model has predicted. Its Move is its miss.
  [[gnu::noinline, gnu::flatten]] void code_near(const Column& column, ColumnStats& own,
                                                 Target target) {
    MotionStats& motion = context_.stats.motions[own.motion - 1];
    const Move last = move_in(context_, step_.track, motion);
    const BitMeter meter(coder_, context_, column);
    const uint64_t old = column.load(step_.old);
    uint64_t bits = column.load(step_.now);
    const auto own_units = [&](int64_t value) {
      return scale_by(value, target.unit - motion.unit);
    };
    const int64_t place = own_units(target.value);
    const int32_t lead =
        motion.is_float != 0 ? 0 : limit_change(place - amount_of(column, motion, old));
    code_predicted(column, motion, last,
                   {last.change, 0, limit_change(own_units(target.bend)),
                    limit_change(own_units(target.spread)), lead},
                   old, place, bits);
    finish_column(column, own, motion, bits);
  }

 private:
  void code_extrapolated(const Column& column, ColumnStats& own) {
    MotionStats& motion = context_.stats.motions[own.motion - 1];
    const Move last = move_in(context_, step_.track, motion);
    const int32_t speed = step_.stretched(last.change);
    const Travel travel = column.rate == kNone ? Travel{} : travel_by_rate(context_, step_, column);
    const int32_t expected = column.rate == kNone ? speed : with_gain(motion, travel.mean);
    const BitMeter meter(coder_, context_, column);
    const uint64_t old = column.load(step_.old);
    uint64_t bits = column.load(step_.now);
    const int64_t place = amount_of(column, motion, old);
    if (last.turn == 0 && speed != 0 &&
        code_steady(column, motion, last, old, place, speed, bits)) {
      write_move(motion, last, limit_change(change_of(column, motion, old, place, bits)), speed, 1);
    } else {
      const int32_t by_rate = with_gain(motion, travel.change);
      const Forecast forecast{speed, expected, by_rate, travel.mean != 0 ? by_rate : last.turn};
      const int32_t change = code_predicted(column, motion, last, forecast, old, place, bits);
      if (column.rate != kNone) learn_gain(motion, travel.mean, expected, change);
      if (motion.samples >= kScaleWindow) review_scale(column, own, motion, bits);
    }
    step_.store(column, bits);
    own.values[0] = static_cast<uint32_t>(bits);
  }

  [[gnu::noinline, gnu::flatten]] void code_hinted(const Column& column, ColumnStats& own) {
    MotionStats& motion = context_.stats.motions[own.motion - 1];
    const Move last = move_in(context_, step_.track, motion);
    const int32_t speed = step_.stretched(last.change);
    const uint64_t old = column.load(step_.old);
    uint64_t bits = column.load(step_.now);
    const int64_t place = amount_of(column, motion, old);
    const auto note_shortcut = [&](int16_t mark, int32_t turn) {
      store_move(motion, {limit_change(change_of(column, motion, old, place, bits)), turn, mark,
                          last.mean_error});
      step_.store(column, bits);
      own.values[0] = static_cast<uint32_t>(bits);
    };
    ShortcutCoder<Coder> shortcuts(coder_, context_, column, last);
    if (column.common != kNone) {
      const BitMeter meter(coder_, context_, column);
      // Any turn but 0, which would promise a steady speed.
      if (shortcuts.code_common(bits)) return note_shortcut(kWasCommon, 1);
    }
    if (!column.has_gain) return code_extrapolated(column, own);

    const BitMeter meter(coder_, context_, column);
    const Column& rate = plan_.columns[column.rate];
    const RateHint& hint = *plan_.hints.fields[column.field].rate;
    const uint64_t old_rate = rate.load(step_.old);
    const uint64_t new_rate = rate.load(step_.now);
    if (old_rate == new_rate && column.content == Content::floating &&
        rate.content == Content::floating &&
        shortcuts.code_accumulated(Real::of(rate.split(new_rate)), hint.gain, step_.ticks, old,
                                   bits)) {
      return note_shortcut(kCoasted, 0);
    }
    const Drift drift = drift_by_rate(rate, hint, old_rate, new_rate, step_.ticks, motion.unit);
    const int32_t expected = limit_change(drift.mean);
    int32_t bias = 0;
    if (old_rate == new_rate && motion.is_float == 0 && motion.unit == kIntegerUnit &&
        shortcuts.code_coasting(expected, speed, old, bits, bias)) {
      return note_shortcut(kCoasted, bias);
    }
    const int32_t by_rate = limit_change(drift.change);
    code_predicted(column, motion, last, {speed, expected, by_rate, by_rate}, old, place, bits);
    finish_column(column, own, motion, bits);
  }

  void finish_column(const Column& column, ColumnStats& own, MotionStats& motion, uint64_t bits) {
    if (motion.samples >= kScaleWindow) review_scale(column, own, motion, bits);
    step_.store(column, bits);
    own.values[0] = static_cast<uint32_t>(bits);
  }

  /// Changes, in the motion's units.
  struct Forecast {
    /// The last step's, and the one expected now.
    int32_t speed = 0;
    int32_t expected = 0;
    /// What a change of the rate would add.
    int32_t by_rate = 0;
    /// A size that the error may grow with.
    int32_t spread = 0;
    /// From the old value to the place that changes count from.
    int32_t lead = 0;
  };

  void write_move(const MotionStats& motion, const Move& last, int32_t change, int32_t speed,
                  int log_error) {
    const int mean =
        last.mean_error == 0 ? log_error : last.mean_error + ((log_error - last.mean_error) >> 2);
    store_move(motion, {change, limit_change(change - speed), static_cast<int16_t>(log_error),
                        static_cast<int16_t>(mean)});
  }

  void store_move(const MotionStats& motion, Move next) {
    // Member by member: built on the stack and copied, it would stall the store.
    uint8_t* move = step_.next_track + context_.shape.move_at(motion.slot);
    store_as<int32_t>(move + offsetof(Move, change), next.change);
    store_as<int32_t>(move + offsetof(Move, turn), next.turn);
    store_as<int16_t>(move + offsetof(Move, error), next.error);
    store_as<int16_t>(move + offsetof(Move, mean_error), next.mean_error);
  }

  /// Whether a value that has kept its speed exactly does so again. That needs no predictor, whose
  /// weights would only add noise.
  bool code_steady(const Column& column, MotionStats& motion, const Move& last, uint64_t old,
                   int64_t place, int32_t speed, uint64_t& bits) {
    const int64_t target = place + speed;
    const uint64_t steady =
        motion.is_float != 0
            ? column.format().join(target < 0, magnitude(target), motion.unit)
            : (old + static_cast<uint64_t>(scale_by(speed, motion.unit))) & low_bits(column.width);
    was_steady_ = coder_.bit(motion.steady[2 * (last.error == 1) + was_steady_], bits == steady);
    if (was_steady_) bits = steady;
    return was_steady_;
  }

  /// Returns the change.
  int32_t code_predicted(const Column& column, MotionStats& motion, const Move& last,
                         Forecast forecast, uint64_t old, int64_t place, uint64_t& bits) {
    const size_t regime = last.change == 0 ? 0 : 1 + step_.eventful;
    Predictor predictor(motion, regime, make_inputs(motion, last, forecast));
    const Estimate estimate = predictor.estimate();
    int64_t wrap = 0;
    if (column.period.normal) wrap = code_wrap(column, motion, old, place, bits, estimate);
    AmountCoder<Coder> amounts(coder_, context_.table, motion);
    if (motion.is_float != 0) {
      const int64_t target = place + estimate.change - wrap;
      bits = column.width == 32
                 ? amounts.code_float(kFloat32, old, bits, target, estimate.log_error)
                 : amounts.code_double(old, bits, target, estimate.log_error);
    } else {
      bits =
          amounts.code_integer(old, bits, column.width, wrap == 0 ? 0 : scale_by(wrap, motion.unit),
                               {estimate.change + forecast.lead, estimate.log_error});
      ++motion.samples;
    }
    const int32_t change =
        limit_change(change_of(column, motion, old, place, bits) + wrap - forecast.lead);
    write_move(motion, last, change, forecast.speed, predictor.learn(change, feedback_));
    motion.change_level += (log_of(size_of(change)) - motion.change_level + 16) >> 5;
    return change;
  }

  PredictorInputs make_inputs(const MotionStats& motion, const Move& last,
                              Forecast forecast) const {
    const auto [speed, expected, by_rate, spread, lead] = forecast;
    const Move near = move_in(context_, near_, motion);
    const int32_t apart = near_ != context_.blank_track ? near.change - speed : 0;
    const Ints logs = logs_of(sizes_of(Words(Ints{speed, spread, 0, 0})) + 8) - motion.error_level;
    const auto level = [&](int log) {
      return log == 0 || log == kWasCommon ? 0 : log - motion.error_level;
    };
    return {expected,
            {Ints{speed, last.turn, (speed - expected) >> 1, by_rate},
             Ints{apart >> 1, near.turn, 0, 0}},
            narrow(Ints{level(last.error), level(last.mean_error), logs[0], feedback_.latest},
                   Ints{feedback_.sum >> 1, step_.last.roughness, logs[1],
                        near.error != 0 ? level(near.error) : feedback_.roughness})};
  }

  /// What wrapping around took off the value, in units.
  int64_t code_wrap(const Column& column, MotionStats& motion, uint64_t old, int64_t amount,
                    uint64_t bits, Estimate estimate) {
    const int64_t period = to_fixed(column.period, motion.unit);
    const int32_t place = limit_change(amount);
    motion.least = std::min(motion.least, place);
    motion.most = std::max(motion.most, place);
    const int64_t miss =
        Coder::kEncodes ? change_of(column, motion, old, amount, bits) - estimate.change : 0;
    const int32_t target = place + estimate.change;
    const bool is_high = target - motion.least > motion.most - target;
    const int32_t room = is_high ? motion.most - target : target - motion.least;
    const size_t context = room < 0 ? 0 : room >> (estimate.log_error >> 8) < 4 ? 1 : 2;
    if (!coder_.bit(motion.wraps[context], magnitude(miss) > static_cast<uint64_t>(period / 2)))
      return 0;
    return coder_.bit(motion.wraps_oddly, (miss < 0) != is_high) != is_high ? period : -period;
  }

  Coder& coder_;
  const TableContext& context_;
  const TablePlan& plan_;
  Step<Coder>& step_;
  NearestRecord nearest_;
  const uint8_t* near_ = nullptr;
  ErrorFeedback feedback_;
  bool was_steady_ = false;
};

}  // namespace snaprelay::codec::records
