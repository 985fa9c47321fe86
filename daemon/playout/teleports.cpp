#include "playout/teleports.hpp"

#include <algorithm>
#include <cmath>

namespace snaprelay::playout {
namespace {

/// Without hints, a record has jumped if it moves this many times faster than it has lately.
constexpr double kTeleportSpeedRatio = 10;
/// While its speed is not known, it has jumped if it crosses this share of its bounds.
constexpr double kTeleportShareOfBounds = 0.25;
/// In ticks that nobody saw, it may have been this much faster than it was seen to be.
constexpr double kUnseenSpeedRatio = 2;
/// A player who stood still for a minute is still believed to walk.
constexpr double kTopStrideHalfLifeSeconds = 60;
/// Keeps an entity that is updated in every second or third snapshot from jumping each time.
constexpr double kLastStrideDecay = 0.5;

bool is_spatial(const schema::Field& field) {
  return field.meaning == schema::Meaning::position || field.teleport_distance > 0;
}

/// One record in two snapshots.
struct Step {
  const TableFields& table;
  const Channel* from;
  const Channel* to;

  double distance(size_t i) const {
    return std::abs(difference(*table.scalars[i].field, from[i].value, to[i].value));
  }

  /// The greatest of `measure(i)` over the spatial fields.
  template <typename Measure>
  double greatest(Measure measure) const {
    double most = 0;
    for (size_t i = 0; i < table.scalars.size(); ++i) {
      if (is_spatial(*table.scalars[i].field)) most = std::max(most, measure(i));
    }
    return most;
  }

  double distance() const {
    return greatest([&](size_t i) { return distance(i); });
  }

  double declared_speed() const {
    return greatest([&](size_t i) {
      return table.scalars[i].rate ? std::max(std::abs(from[i].rate), std::abs(to[i].rate)) : 0;
    });
  }

  double share_of_bounds() const {
    return greatest([&](size_t i) {
      const std::optional<schema::Range>& bounds = table.scalars[i].field->bounds;
      return bounds ? distance(i) / (bounds->max - bounds->min) : 0;
    });
  }
};

Step step_of(const SnapshotFields& fields, const Snapshot& before, const Record& old,
             const Snapshot& after, const Record& record) {
  return {fields.tables[record.table], before.channels.data() + old.first_channel,
          after.channels.data() + record.first_channel};
}

/// `current` is the record's distance per tick around this step, and `top` the most that it has
/// kept up before.
bool exceeds_declared_distance(const Step& step, const Gap& gap, double current, double top) {
  for (size_t i = 0; i < step.table.scalars.size(); ++i) {
    const double limit = step.table.scalars[i].field->teleport_distance;
    if (limit <= 0) continue;
    const double moving = std::min(limit, kUnseenSpeedRatio * current);
    const double unseen = top > 0 ? std::clamp(kUnseenSpeedRatio * top, moving, limit) : limit;
    if (step.distance(i) > limit + gap.lost * unseen + gap.left_out * moving) return true;
  }
  return false;
}

bool is_far_too_fast(const Step& step, const Gap& gap, const Record& old, double current) {
  const double known = std::max(current, old.top_stride);
  if (known == 0 && !old.last_stride) return step.share_of_bounds() > kTeleportShareOfBounds;
  return step.distance() > known * (kTeleportSpeedRatio + kUnseenSpeedRatio * (gap.steps() - 1));
}

/// The old record, if the new one can continue it at all.
const Record* find_old(const Snapshot& before, const Snapshot& after, const Record& record) {
  if (record.parent != kNoRecord && after.records[record.parent].previous == kNoRecord) return {};
  return before.counterpart(record);
}

}  // namespace

void match_records(const SnapshotFields& fields, const Snapshot& before, Snapshot& after) {
  for (Record& record : after.records) {
    const Record* old = find_old(before, after, record);
    const bool continues =
        old && !exceeds_declared_distance(step_of(fields, before, *old, after, record), {}, 0, 0);
    record.previous = continues ? old - before.records.data() : kNoRecord;
  }
}

void follow_records(const SnapshotFields& fields, const Snapshot& before, Snapshot& after,
                    const Gap& gap, const Following& following) {
  const double decay =
      std::exp2(-std::min(to_seconds(gap.length), 1.0) / kTopStrideHalfLifeSeconds);
  after.has_doubtful_jumps = false;
  for (Record& record : after.records) {
    const Record* old = find_old(before, after, record);
    record.previous = kNoRecord;
    record.last_stride.reset();
    record.top_stride = 0;
    if (!old) continue;

    const Step step = step_of(fields, before, *old, after, record);
    const auto jumps = [&](double current) {
      return step.table.declares_teleports
                 ? exceeds_declared_distance(step, gap, current, old->top_stride)
                 : is_far_too_fast(step, gap, *old, current);
    };
    const double before_stride = old->last_stride.value_or(0);
    bool jumped = jumps(std::max(before_stride, step.declared_speed() * to_seconds(gap.tick)));
    // A jump happens once: what keeps its speed up was moving.
    if (jumped && following.snapshot) {
      const Record* next = following.snapshot->counterpart(record);
      jumped =
          !next || jumps(step_of(fields, after, record, *following.snapshot, *next).distance() /
                         following.gap.steps());
    }
    after.has_doubtful_jumps |= jumped;
    if (!jumped) record.previous = old - before.records.data();

    const double stride = step.distance() / gap.steps();
    record.last_stride = stride > 0 ? stride : before_stride * kLastStrideDecay;
    record.top_stride = std::max(old->top_stride * decay, std::min(stride, before_stride));
  }
}

}  // namespace snaprelay::playout
