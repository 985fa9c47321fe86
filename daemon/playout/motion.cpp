#include "playout/motion.hpp"

#include <algorithm>
#include <cmath>

namespace snaprelay::playout {
namespace {

/// Without hints, a record has jumped if it moves this many times faster than it, or any of its
/// table, has lately.
constexpr double kTeleportSpeedRatio = 10;
/// While no speed is known, it has jumped if it crosses this share of its bounds.
constexpr double kTeleportShareOfBounds = 0.25;
constexpr double kTopSpeedHalfLifeSeconds = 60;

bool has_walls(const schema::Field& field) { return field.bounds && field.period <= 0; }

bool within(const schema::Range& range, double value) {
  return value >= range.min && value <= range.max;
}

/// Where something ends up that travels to `value` and is mirrored at each bound.
double fold(const schema::Range& range, double value) {
  if (within(range, value)) return value;
  const double folded =
      range.min + std::abs(std::remainder(value - range.min, 2 * (range.max - range.min)));
  return std::isfinite(folded) ? std::min(folded, range.max) : range.min;
}

bool exceeds_teleport_distance(const TableLayout& table, const Motion* from, const Motion* to) {
  for (size_t i = 0; i < table.scalars.size(); ++i) {
    const schema::Field& field = *table.scalars[i].field;
    if (field.teleport_distance > 0 &&
        std::abs(difference(field, from[i].value, to[i].value)) > field.teleport_distance) {
      return true;
    }
  }
  return false;
}

/// How a record's position changed, along the axis where it changed most.
struct Stride {
  double distance = 0;
  double declared_speed = 0;
  bool crosses_bounds = false;
};

Stride measure_stride(const TableLayout& table, const Motion* from, const Motion* to) {
  Stride stride;
  for (size_t i = 0; i < table.scalars.size(); ++i) {
    const schema::Field& field = *table.scalars[i].field;
    if (field.meaning != schema::Meaning::position) continue;
    const double distance = std::abs(difference(field, from[i].value, to[i].value));
    stride.distance = std::max(stride.distance, distance);
    if (table.scalars[i].rate) {
      stride.declared_speed =
          std::max({stride.declared_speed, std::abs(from[i].rate), std::abs(to[i].rate)});
    }
    if (field.bounds &&
        distance > kTeleportShareOfBounds * (field.bounds->max - field.bounds->min)) {
      stride.crosses_bounds = true;
    }
  }
  return stride;
}

/// If `from` was heading through a bound, sees from `to` whether it bounced or stopped.
void note_bounce(const schema::Range& range, Motion& from, Motion& to, double seconds) {
  const double travel = from.rate * seconds;
  const double unhindered = from.value + travel;
  if (within(range, unhindered) || !within(range, from.value) || !within(range, to.value)) return;
  const double wall = std::clamp(unhindered, range.min, range.max);
  if (to.value == wall) {
    to.bounces = false;
    return;
  }
  const double miss = std::abs(2 * wall - unhindered - to.value);
  if (miss >= std::abs(wall - to.value) || miss > std::abs(travel) / 4) return;
  to.bounces = from.changes_by_bounce = true;
  from.change = 2 * wall - to.value - from.value;
}

void link_scalar(const Scalar& scalar, Motion& from, Motion& to, double seconds, bool measurable) {
  from.change = difference(*scalar.field, from.value, to.value);
  to.bounces = from.bounces;
  from.centred = to.centred = from.centred || to.centred;
  if (has_walls(*scalar.field)) note_bounce(*scalar.field->bounds, from, to, seconds);
  if (scalar.rate) {
    // Pushing against something: the velocity says that it moves, but it does not.
    if (from.change == 0 && scalar.field->type == schema::Type::floating) to.rate = 0;
    return;
  }
  const double rate = measurable ? from.change / seconds : from.rate;
  to.rate = from.changes_by_bounce ? -rate : rate;
}

void link_rotation(Motion* from, Motion* to, double seconds, bool measurable) {
  if (!align_rotation(from, to)) return;
  for (size_t i = 0; i < 4; ++i) {
    from[i].change = to[i].value - from[i].value;
    to[i].rate = measurable ? from[i].change / seconds : from[i].rate;
  }
}

/// The share of the chord that, once normalised, is `share` of the arc.
double chord_share(const Motion* rotation, double share) {
  double squares = 0;
  for (size_t i = 0; i < 4; ++i) squares += rotation[i].change * rotation[i].change;
  if (squares < 1e-6 || squares > 3) return share;
  const double arc = 2 * std::asin(std::sqrt(squares) / 2);
  return std::sin(share * arc) / (std::sin(share * arc) + std::sin((1 - share) * arc));
}

}  // namespace

bool align_rotation(const Motion* from, Motion* to) {
  double agreement = 0;
  for (size_t i = 0; i < 4; ++i) agreement += from[i].value * to[i].value;
  for (size_t i = 0; i < 4 && agreement < 0; ++i) to[i].value = -to[i].value;
  return std::isfinite(agreement);
}

void match_records(const Layout& layout, const Snapshot& before, Snapshot& after) {
  for (Record& record : after.records) {
    record.previous = kNoRecord;
    if (record.parent != kNoRecord && after.records[record.parent].previous == kNoRecord) continue;
    const uint32_t found = before.find(record.identity);
    if (found == kNoRecord) continue;
    const Record& old = before.records[found];
    if (old.table == record.table && old.life == record.life &&
        !exceeds_teleport_distance(layout.tables[record.table],
                                   before.motions.data() + old.first_motion,
                                   after.motions.data() + record.first_motion)) {
      record.previous = found;
    }
  }
}

Tracker::Tracker(const Layout& layout) : top_speeds_(layout.tables.size()) {}

void Tracker::cut_undeclared_teleports(const Layout& layout, const Snapshot& before,
                                       Snapshot& after, double seconds, double tick_seconds) {
  const std::vector<double> known = top_speeds_;
  for (Record& record : after.records) {
    const TableLayout& table = layout.tables[record.table];
    record.stride.reset();
    if (record.previous == kNoRecord || table.declares_teleports) continue;
    const Record& old = before.records[record.previous];
    const Stride stride = measure_stride(table, before.motions.data() + old.first_motion,
                                         after.motions.data() + record.first_motion);
    record.stride = stride.distance;
    const double speed = stride.distance / seconds;
    const double own_speed = old.stride.value_or(0) / tick_seconds;
    const double usual = std::max({known[record.table], own_speed, stride.declared_speed});
    if (usual > 0 || old.stride ? speed > kTeleportSpeedRatio * usual : stride.crosses_bounds) {
      record.previous = kNoRecord;
    }
    // A jump happens once: only a speed that was kept up says how fast things move.
    top_speeds_[record.table] = std::max(top_speeds_[record.table], std::min(speed, own_speed));
  }
  for (double& top : top_speeds_)
    top *= std::exp2(-std::min(seconds, 1.0) / kTopSpeedHalfLifeSeconds);
}

void Tracker::link(const Layout& layout, Snapshot& before, Snapshot& after, Duration interval) {
  const Duration gap = after.stamp - before.stamp;
  const double seconds = to_seconds(gap);
  // A server that catches up sends ticks back to back, and their stamps say nothing of speed.
  const bool measurable = gap > interval / 2;
  match_records(layout, before, after);
  cut_undeclared_teleports(layout, before, after, to_seconds(std::max(gap, interval)),
                           to_seconds(interval > Duration{} ? interval : gap));
  for (Motion& motion : before.motions) {
    motion.change = 0;
    motion.changes_by_bounce = false;
  }
  for (const Record& record : after.records) {
    const TableLayout& table = layout.tables[record.table];
    Motion* to = after.motions.data() + record.first_motion;
    if (record.previous == kNoRecord) {
      for (size_t i = 0; i < table.numbers(); ++i) {
        if (i >= table.scalars.size() || !table.scalars[i].rate) to[i].rate = 0;
      }
      continue;
    }
    Motion* from = before.motions.data() + before.records[record.previous].first_motion;
    for (const Scalar& scalar : table.scalars)
      link_scalar(scalar, *from++, *to++, seconds, measurable);
    for (size_t i = 0; i < table.rotations.size(); ++i) {
      link_rotation(from + 4 * i, to + 4 * i, seconds, measurable);
    }
  }
}

void blend(const Layout& layout, const Snapshot& snapshot, double share, std::vector<double>& out) {
  out.clear();
  for (const Record& record : snapshot.records) {
    const TableLayout& table = layout.tables[record.table];
    const Motion* motion = snapshot.motions.data() + record.first_motion;
    for (const Scalar& scalar : table.scalars) {
      const double value = motion->value + share * motion->change;
      out.push_back(motion->changes_by_bounce ? fold(*scalar.field->bounds, value) : value);
      ++motion;
    }
    for (size_t i = 0; i < table.rotations.size(); ++i, motion += 4) {
      const double chord = chord_share(motion, share);
      for (size_t j = 0; j < 4; ++j) out.push_back(motion[j].value + chord * motion[j].change);
    }
  }
}

void project(const Layout& layout, const Snapshot& snapshot, Duration lead,
             std::vector<double>& out) {
  out.clear();
  for (const Record& record : snapshot.records) {
    const TableLayout& table = layout.tables[record.table];
    for (size_t i = 0; i < table.numbers(); ++i) {
      const Motion& motion = snapshot.motions[record.first_motion + i];
      double value = motion.value + motion.rate * to_seconds(lead);
      if (i < table.scalars.size() && has_walls(*table.scalars[i].field)) {
        const schema::Range& range = *table.scalars[i].field->bounds;
        if (!within(range, motion.value)) {
          value = motion.value;
        } else {
          value = motion.bounces ? fold(range, value) : std::clamp(value, range.min, range.max);
        }
      }
      out.push_back(value);
    }
  }
}

}  // namespace snaprelay::playout
