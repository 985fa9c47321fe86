#pragma once

#include <optional>

#include "codec/format/records/context.hpp"
#include "codec/format/records/scale.hpp"

namespace snaprelay::codec::records {

/// Places the changed records of one table among its Neighbours, by their columns' predictors.
class NearestRecord {
 public:
  /// The track of the nearest record coded so far or, without a position, of the latest. Blank if
  /// there is none.
  template <typename Coder>
  [[gnu::noinline]] const uint8_t* find(const TableContext& context, const Step<Coder>& step) {
    Neighbours::Point point = {};
    bool has_place = false;
    for (size_t axis = 0; axis < 3 && context.plan.position[axis] != kNone; ++axis) {
      const MotionStats* motion = motion_of(context, context.plan.position[axis]);
      if (motion == nullptr) continue;
      has_place = true;
      if (!place_unit_) place_unit_ = motion->unit + motion->change_level / kOctave - 8;
      const Column& column = context.plan.columns[context.plan.position[axis]];
      const int64_t place = amount_of(column, *motion, column.load(step.old));
      const int64_t speed = step.stretched(move_in(context, step.track, *motion).change);
      const int shift = motion->unit - *place_unit_;
      point[axis] = static_cast<int16_t>(scale_by(place + (speed >> 1), shift));
      point[4 + axis] = static_cast<int16_t>(scale_by(speed * 2, shift));
    }
    Neighbours& neighbours = *context.neighbours;
    const uint8_t* found = has_place ? neighbours.nearest(point).tracks[0] : neighbours.latest();
    neighbours.add(point, step.next_track);
    return found != nullptr ? found : context.blank_track;
  }

 private:
  /// The unit of the places that neighbours are found by.
  std::optional<int> place_unit_;
};

}  // namespace snaprelay::codec::records
