#include "playout/motion.hpp"

#include <algorithm>
#include <cmath>

namespace snaprelay::playout {
namespace {

/// Players reach full speed in a tenth of a second or so; on average half of that is left.
constexpr double kAccelerationSeconds = 0.05;

/// 1,000 Hz. Snapshots that are much closer left together.
constexpr Duration kShortestTick = std::chrono::milliseconds(1);

/// Over a shorter step, a change of speed is mostly the rounding of positions and stamps.
constexpr Duration kShortestTickForAcceleration = std::chrono::milliseconds(6);

/// A speed is measured over at least this long, so that the stamps' rounding is 2% of it.
constexpr double kRateSpanSeconds = 0.006;

/// The smaller of the two if they agree in sign, else 0. One sudden change is no trend.
double agreed(double a, double b) {
  return a * b > 0 ? std::copysign(std::min(std::abs(a), std::abs(b)), a) : 0;
}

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
    if (from.change == 0 && is_float(*scalar.field)) to.rate = 0;
    return;
  }
  const double weight = measurable ? std::min(seconds / kRateSpanSeconds, 1.0) : 0;
  const double rate = weight > 0 ? std::lerp(from.rate, from.change / seconds, weight) : from.rate;
  to.rate = from.changes_by_bounce ? -rate : rate;
}

// A rate is the mean over the step before its snapshot, as it is in a game that integrates.
void link_acceleration(const Scalar& scalar, Channel& from, Channel& to, const Gap& gap) {
  to.last_acceleration = to.acceleration = 0;
  if (scalar.field->meaning != schema::Meaning::position || from.changes_by_bounce) return;
  const double seconds = to_seconds(gap.length);
  if (!scalar.rate && gap.tick < kShortestTickForAcceleration) return;
  const double seen = 2 * (from.change / seconds - from.rate) / (seconds + to_seconds(gap.tick));
  const double latest = scalar.rate ? (to.rate - from.rate) / seconds : seen;
  if (!std::isfinite(latest)) return;
  to.last_acceleration = latest;
  to.acceleration = agreed(latest, from.last_acceleration);
  if (gap.steps() == 1) return;
  // No more than keeps the way from turning back.
  const double bend =
      agreed(seen, scalar.rate ? latest : from.last_acceleration) * seconds * seconds / 2;
  from.bend = -std::clamp(bend, -std::abs(from.change), std::abs(from.change));
}

/// Acceleration goes on for a moment, and what slows down stops rather than turn back.
double travel(const Channel& channel, double seconds, double tick_seconds) {
  if (channel.acceleration == 0) return channel.rate * seconds;
  const double start = channel.rate + channel.acceleration * tick_seconds / 2;
  double lasts = kAccelerationSeconds;
  if (channel.rate * channel.acceleration <= 0) {
    if (start * channel.acceleration >= 0) return 0;
    lasts = std::min(lasts, -start / channel.acceleration);
  }
  const double changing = std::min(seconds, lasts);
  return start * seconds + channel.acceleration * changing * (seconds - changing / 2);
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

void blend_record(const TableFields& table, const Channel* channel, double share,
                  std::vector<double>& out) {
  for (const Scalar& scalar : table.scalars) {
    const double value = channel->value + share * (channel->change + (1 - share) * channel->bend);
    out.push_back(channel->changes_by_bounce ? fold(*scalar.field->bounds, value) : value);
    ++channel;
  }
  for (size_t i = 0; i < table.rotations.size(); ++i, channel += 4) {
    const double chord = chord_share(channel, share);
    for (size_t j = 0; j < 4; ++j) out.push_back(channel[j].value + chord * channel[j].change);
  }
}

void project_record(const TableFields& table, const Channel* channel, double seconds,
                    double tick_seconds, std::vector<double>& out) {
  for (size_t i = 0; i < table.numbers(); ++i, ++channel) {
    double value = channel->value + travel(*channel, seconds, tick_seconds);
    if (i < table.scalars.size() && has_walls(*table.scalars[i].field)) {
      const schema::Range& range = *table.scalars[i].field->bounds;
      if (!within(range, channel->value)) {
        value = channel->value;
      } else {
        value = channel->bounces ? fold(range, value) : std::clamp(value, range.min, range.max);
      }
    }
    out.push_back(value);
  }
}

}  // namespace

bool align_rotation(const Channel* from, Channel* to) {
  double agreement = 0;
  for (size_t i = 0; i < 4; ++i) agreement += from[i].value * to[i].value;
  for (size_t i = 0; i < 4 && agreement < 0; ++i) to[i].value = -to[i].value;
  return std::isfinite(agreement);
}

void link_channels(const SnapshotFields& fields, Snapshot& before, Snapshot& after,
                   const Gap& gap) {
  const double seconds = to_seconds(gap.length);
  // A server that catches up sends ticks back to back, and their stamps say nothing of speed.
  const bool measurable = gap.length > std::max(gap.tick, kShortestTick) / 2;
  after.tick_seconds = to_seconds(gap.tick);
  for (Record& record : before.records) record.continues = false;
  for (Channel& channel : before.channels) {
    channel.change = channel.bend = 0;
    channel.changes_by_bounce = false;
  }
  for (const Record& record : after.records) {
    const TableFields& table = fields.tables[record.table];
    Channel* to = after.channels.data() + record.first_channel;
    if (record.previous == kNoRecord) {
      for (size_t i = 0; i < table.numbers(); ++i) {
        if (i >= table.scalars.size() || !table.scalars[i].rate) to[i].rate = 0;
        to[i].last_acceleration = to[i].acceleration = 0;
      }
      continue;
    }
    before.records[record.previous].continues = true;
    Channel* from = before.channels.data() + before.records[record.previous].first_channel;
    for (const Scalar& scalar : table.scalars) {
      link_scalar(scalar, *from, *to, seconds, measurable);
      if (measurable) link_acceleration(scalar, *from, *to, gap);
      ++from;
      ++to;
    }
    for (size_t i = 0; i < table.rotations.size(); ++i) {
      link_rotation(from + 4 * i, to + 4 * i, seconds, measurable);
    }
  }
}

void blend(const SnapshotFields& fields, const Snapshot& snapshot, double share, Duration lead,
           std::vector<double>& out) {
  out.clear();
  for (const Record& record : snapshot.records) {
    const Channel* channels = snapshot.channels.data() + record.first_channel;
    if (record.continues) {
      blend_record(fields.tables[record.table], channels, share, out);
    } else {
      project_record(fields.tables[record.table], channels, to_seconds(lead), snapshot.tick_seconds,
                     out);
    }
  }
}

void project(const SnapshotFields& fields, const Snapshot& snapshot, Duration lead,
             std::vector<double>& out) {
  out.clear();
  for (const Record& record : snapshot.records) {
    project_record(fields.tables[record.table], snapshot.channels.data() + record.first_channel,
                   to_seconds(lead), snapshot.tick_seconds, out);
  }
}

}  // namespace snaprelay::playout
