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

bool exceeds_teleport_distance(const TableFields& table, const Channel* from, const Channel* to) {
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

Stride measure_stride(const TableFields& table, const Channel* from, const Channel* to) {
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
void note_bounce(const schema::Range& range, Channel& from, Channel& to, double seconds) {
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

void link_scalar(const Scalar& scalar, Channel& from, Channel& to, double seconds,
                 bool measurable) {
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

void link_rotation(Channel* from, Channel* to, double seconds, bool measurable) {
  if (!align_rotation(from, to)) return;
  for (size_t i = 0; i < 4; ++i) {
    from[i].change = to[i].value - from[i].value;
    to[i].rate = measurable ? from[i].change / seconds : from[i].rate;
  }
}

/// The share of the chord that, once normalised, is `share` of the arc.
double chord_share(const Channel* rotation, double share) {
  double squares = 0;
  for (size_t i = 0; i < 4; ++i) squares += rotation[i].change * rotation[i].change;
  if (squares < 1e-6 || squares > 3) return share;
  const double arc = 2 * std::asin(std::sqrt(squares) / 2);
  return std::sin(share * arc) / (std::sin(share * arc) + std::sin((1 - share) * arc));
}

}  // namespace

bool align_rotation(const Channel* from, Channel* to) {
  double agreement = 0;
  for (size_t i = 0; i < 4; ++i) agreement += from[i].value * to[i].value;
  for (size_t i = 0; i < 4 && agreement < 0; ++i) to[i].value = -to[i].value;
  return std::isfinite(agreement);
}

void match_records(const SnapshotFields& fields, const Snapshot& before, Snapshot& after) {
  for (Record& record : after.records) {
    record.previous = kNoRecord;
    if (record.parent != kNoRecord && after.records[record.parent].previous == kNoRecord) continue;
    const uint32_t found = before.find(record.identity);
    if (found == kNoRecord) continue;
    const Record& old = before.records[found];
    if (old.table == record.table && old.life == record.life &&
        !exceeds_teleport_distance(fields.tables[record.table],
                                   before.channels.data() + old.first_channel,
                                   after.channels.data() + record.first_channel)) {
      record.previous = found;
    }
  }
}

Tracker::Tracker(const SnapshotFields& fields) : top_speeds_(fields.tables.size()) {}

void Tracker::cut_undeclared_teleports(const SnapshotFields& fields, const Snapshot& before,
                                       Snapshot& after, double seconds, double tick_seconds) {
  const std::vector<double> known = top_speeds_;
  for (Record& record : after.records) {
    const TableFields& table = fields.tables[record.table];
    record.stride.reset();
    if (record.previous == kNoRecord || table.declares_teleports) continue;
    const Record& old = before.records[record.previous];
    const Stride stride = measure_stride(table, before.channels.data() + old.first_channel,
                                         after.channels.data() + record.first_channel);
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

void Tracker::link(const SnapshotFields& fields, Snapshot& before, Snapshot& after,
                   Duration interval) {
  const Duration gap = after.stamp - before.stamp;
  const double seconds = to_seconds(gap);
  // A server that catches up sends ticks back to back, and their stamps say nothing of speed.
  const bool measurable = gap > interval / 2;
  match_records(fields, before, after);
  cut_undeclared_teleports(fields, before, after, to_seconds(std::max(gap, interval)),
                           to_seconds(interval > Duration{} ? interval : gap));
  for (Channel& channel : before.channels) {
    channel.change = 0;
    channel.changes_by_bounce = false;
  }
  for (const Record& record : after.records) {
    const TableFields& table = fields.tables[record.table];
    Channel* to = after.channels.data() + record.first_channel;
    if (record.previous == kNoRecord) {
      for (size_t i = 0; i < table.numbers(); ++i) {
        if (i >= table.scalars.size() || !table.scalars[i].rate) to[i].rate = 0;
      }
      continue;
    }
    Channel* from = before.channels.data() + before.records[record.previous].first_channel;
    for (const Scalar& scalar : table.scalars)
      link_scalar(scalar, *from++, *to++, seconds, measurable);
    for (size_t i = 0; i < table.rotations.size(); ++i) {
      link_rotation(from + 4 * i, to + 4 * i, seconds, measurable);
    }
  }
}

void blend(const SnapshotFields& fields, const Snapshot& snapshot, double share,
           std::vector<double>& out) {
  out.clear();
  for (const Record& record : snapshot.records) {
    const TableFields& table = fields.tables[record.table];
    const Channel* channel = snapshot.channels.data() + record.first_channel;
    for (const Scalar& scalar : table.scalars) {
      const double value = channel->value + share * channel->change;
      out.push_back(channel->changes_by_bounce ? fold(*scalar.field->bounds, value) : value);
      ++channel;
    }
    for (size_t i = 0; i < table.rotations.size(); ++i, channel += 4) {
      const double chord = chord_share(channel, share);
      for (size_t j = 0; j < 4; ++j) out.push_back(channel[j].value + chord * channel[j].change);
    }
  }
}

void project(const SnapshotFields& fields, const Snapshot& snapshot, Duration lead,
             std::vector<double>& out) {
  out.clear();
  for (const Record& record : snapshot.records) {
    const TableFields& table = fields.tables[record.table];
    for (size_t i = 0; i < table.numbers(); ++i) {
      const Channel& channel = snapshot.channels[record.first_channel + i];
      double value = channel.value + channel.rate * to_seconds(lead);
      if (i < table.scalars.size() && has_walls(*table.scalars[i].field)) {
        const schema::Range& range = *table.scalars[i].field->bounds;
        if (!within(range, channel.value)) {
          value = channel.value;
        } else {
          value = channel.bounces ? fold(range, value) : std::clamp(value, range.min, range.max);
        }
      }
      out.push_back(value);
    }
  }
}

}  // namespace snaprelay::playout
