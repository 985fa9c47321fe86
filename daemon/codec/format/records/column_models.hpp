#pragma once

#include <utility>

#include "codec/format/records/body.hpp"
#include "codec/format/records/spin.hpp"
#include "codec/format/records/values.hpp"

// The models that code the values of a record's columns. A single column has one of three: strings,
// guesses (ValueCoder) or a predictor (MotionCoder). A group model, such as the rigid body, claims
// several columns in the plan, keeps its own part of the track, and codes them after the others.
// A hinted rotation (SpinCoder) is a group whose columns keep their own flags and predictors.
namespace snaprelay::codec::records {

template <typename Coder>
class ColumnModels {
 public:
  ColumnModels(Coder& coder, const TableContext& context, Step<Coder>& step)
      : coder_(coder),
        context_(context),
        step_(step),
        values_(coder, context),
        motions_(coder, context, step) {
    if (context.plan.body) body_.emplace(coder, context, step);
    if (context.plan.spin) spin_.emplace(coder, context, step, motions_);
  }

  /// Comes before the columns of a changed record.
  void start_record() {
    if (context_.table.motions != 0) motions_.start();
  }

  /// Comes before the values of a changed record, in a table whose records have their own time.
  [[gnu::noinline]] void code_own_ticks(const uint64_t* changed) {
    const TablePlan& plan = context_.plan;
    if (std::ranges::none_of(plan.timed,
                             [&](size_t at) { return (changed[at / 64] >> at % 64 & 1) != 0; }))
      return;
    const uint32_t before = last_ticks_ != 0 ? last_ticks_ : step_.ticks;
    const uint32_t ticks = context_.choices != nullptr
                               ? context_.choices->ticks(plan, step_.old, step_.now, before)
                               : before;
    last_ticks_ = step_.ticks = code_ticks(coder_, *context_.hinted, step_.ticks, before, ticks);
    step_.duration = 16 * step_.ticks;
  }

  /// A column of a new record. Nothing moves yet, so groups play no part.
  void code_new(size_t at, ColumnStats& own) { code_value(at, own, true); }

  /// A single column that is known to have changed.
  void code_changed(size_t at, ColumnStats& own) {
    const uint8_t part = context_.plan.columns[at].rotation_part;
    if (part == 0) return code_single(at, own);
    rotation_changes_ |= 1U << (part - 1);
  }

  /// Codes the groups, and returns the head of the record's next track.
  TrackHead finish_record() {
    if (body_) body_->code();
    if (rotation_changes_ != 0) {
      spin_->code(std::exchange(rotation_changes_, 0), [&](size_t at) { code_deferred(at); });
    }
    return {step_.duration, motions_.roughness()};
  }

 private:
  void code_single(size_t at, ColumnStats& own) {
    own.motion != 0 ? motions_.code(context_.plan.columns[at], own) : code_value(at, own, false);
  }

  [[gnu::noinline]] void code_deferred(size_t at) {
    Stats& stats = context_.stats;
    code_single(at, stats.column(stats.entries[context_.plan.first_column + at]));
  }

  [[gnu::noinline, gnu::flatten]] void code_value(size_t at, ColumnStats& own, bool is_new) {
    const Column& column = context_.plan.columns[at];
    const BitMeter meter(coder_, context_, column);
    if (column.content == Content::bytes) {
      return values_.code_string(step_.old + column.offset_bytes, step_.now + column.offset_bytes,
                                 column.size_bytes);
    }
    step_.store(column, values_.code(column, own, context_.plan.first_column + at, is_new,
                                     column.load(step_.old), column.load(step_.now)));
  }

  Coder& coder_;
  const TableContext& context_;
  Step<Coder>& step_;
  ValueCoder<Coder> values_;
  MotionCoder<Coder> motions_;
  std::optional<BodyCoder<Coder>> body_;
  std::optional<SpinCoder<Coder>> spin_;
  /// A bit for each column of the hinted rotation that has changed in this record.
  uint32_t rotation_changes_ = 0;
  uint32_t last_ticks_ = 0;
};

}  // namespace snaprelay::codec::records
