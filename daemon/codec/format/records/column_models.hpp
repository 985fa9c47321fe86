#pragma once

#include "codec/format/records/body.hpp"
#include "codec/format/records/motion.hpp"
#include "codec/format/records/values.hpp"

// The models that code the values of a record's columns. A single column has one of three: strings,
// guesses (ValueCoder) or a predictor (MotionCoder). A group model, such as the rigid body, claims
// several columns in the plan, keeps its own part of the track, and codes them after the others.
namespace snaprelay::codec::records {

template <typename Coder>
class ColumnModels {
 public:
  ColumnModels(Coder& coder, const TableContext& context, Step<Coder>& step)
      : coder_(coder),
        context_(context),
        step_(step),
        values_(coder, context.stats, context.table),
        motions_(coder, context, step) {
    if (context.plan.body) body_.emplace(coder, context, step);
  }

  /// Comes before the columns of a changed record.
  void start_record() {
    if (context_.table.motions != 0) motions_.start();
  }

  /// A column of a new record. Nothing moves yet, so groups play no part.
  void code_new(size_t at, ColumnStats& own) { code_value(at, own, true); }

  /// A single column that is known to have changed.
  void code_changed(size_t at, ColumnStats& own) {
    own.motion != 0 ? motions_.code(context_.plan.columns[at], own) : code_value(at, own, false);
  }

  /// Codes the groups, and returns the head of the record's next track.
  TrackHead finish_record() {
    if (body_) body_->code();
    return {step_.duration, motions_.roughness()};
  }

 private:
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
};

}  // namespace snaprelay::codec::records
