#include "playout/corrections.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/assert.hpp"

namespace snaprelay::playout {
namespace {

/// While an error fades, a drawn step stays within these shares of the true one. Beyond a quarter
/// and one and a half, a player sees a freeze or a jump, and the step that we know may be off too.
constexpr double kSlowestStep = 0.4;
constexpr double kFastestStep = 1.25;
/// An error that motion would take longer than this to hide just fades.
constexpr Duration kLongestHiding = std::chrono::seconds(1);
/// What has slowed to a crawl for this long has all but stopped, and may glide back.
constexpr Duration kLongestWait = std::chrono::seconds(1);
/// Smaller differences, relative to the number, are the rounding of a float.
constexpr double kRoundingShare = 1e-6;
/// A speed that is taken from stamps is off by this much time after a few ticks.
constexpr double kTimingErrorSeconds = 0.001;

const schema::Field* field_of(const TableFields& table, size_t i) {
  return i < table.scalars.size() ? table.scalars[i].field : nullptr;
}

bool is_position(const schema::Field* field) {
  return field && field->meaning == schema::Meaning::position;
}

/// The field is null for a component of a rotation.
double change_of(const schema::Field* field, double from, double to) {
  const double change = field ? difference(*field, from, to) : to - from;
  return std::isfinite(change) ? change : 0;
}

/// Whether the field's precision, or that of the stamps, allowed no better guess.
bool is_rounding(const schema::Field& field, const Channel& channel, double miss) {
  const double step = is_float(field) ? field.step : 1;
  return std::abs(miss) <= std::max({step, kRoundingShare * std::abs(channel.value),
                                     kTimingErrorSeconds * std::abs(channel.rate)});
}

}  // namespace

void GuessStats::add(double distance) {
  ++checked;
  if (!(distance > 0 && std::isfinite(distance))) return;
  ++wrong;
  distance_sum += distance;
  distance_max = std::max(distance_max, distance);
}

void Corrections::carry(const SnapshotFields& fields, const Snapshot& before,
                        const Snapshot& after) {
  SNAPRELAY_ASSERT(errors_.size() == before.channels.size());
  spare_.assign(after.channels.size(), {});
  for (const Record& record : after.records) {
    if (record.previous == kNoRecord) continue;
    std::copy_n(errors_.begin() + before.records[record.previous].first_channel,
                fields.tables[record.table].numbers(), spare_.begin() + record.first_channel);
  }
  errors_.swap(spare_);
}

void Corrections::rearrange(const SnapshotFields& fields, const Snapshot& before,
                            const Snapshot& after) {
  SNAPRELAY_ASSERT(errors_.size() == before.channels.size());
  spare_.assign(after.channels.size(), {});
  for (const Record& record : after.records) {
    const Record* old = before.counterpart(record);
    // What has jumped here must not slide from where it was carried on to.
    if (!old || (old->previous != kNoRecord && record.previous == kNoRecord)) continue;
    std::copy_n(errors_.begin() + old->first_channel, fields.tables[record.table].numbers(),
                spare_.begin() + record.first_channel);
  }
  errors_.swap(spare_);
}

double Corrections::revise(const SnapshotFields& fields, const Snapshot& snapshot,
                           std::span<const double> right, Duration fade_time,
                           const std::function<bool(const Record&)>& counts) {
  SNAPRELAY_ASSERT(errors_.size() == right.size());
  double farthest = 0;
  for (const Record& record : snapshot.records) {
    const TableFields& table = fields.tables[record.table];
    double squares = 0;
    for (size_t i = 0; i < table.numbers(); ++i) {
      const schema::Field* field = field_of(table, i);
      const double value = right[record.first_channel + i];
      Error& error = errors_[record.first_channel + i];
      const double miss = change_of(field, value, std::exchange(error.last, value));
      if (is_position(field) &&
          !is_rounding(*field, snapshot.channels[record.first_channel + i], miss))
        squares += miss * miss;
      if (miss == 0 || fade_time <= Duration{} || !std::isfinite(error.amount + miss)) continue;
      if (std::abs(miss) > std::abs(error.amount) / 4) {
        error.age = {};
        error.fades_by_time = false;
      }
      error.amount += miss;
      error.remaining = fade_time;
    }
    if (!counts || counts(record)) farthest = std::max(farthest, std::sqrt(squares));
  }
  return farthest;
}

// The greatest share s for which the step, less s of the error, is still long and short enough.
std::optional<double> Corrections::share_hidden_by_motion(const TableFields& table, size_t first,
                                                          std::span<const double> numbers,
                                                          Duration elapsed) const {
  double steps = 0;
  double errors = 0;
  double along = 0;
  for (size_t i = 0; i < table.scalars.size(); ++i) {
    if (!is_position(table.scalars[i].field)) continue;
    const Error& error = errors_[first + i];
    const double step = change_of(table.scalars[i].field, error.last, numbers[first + i]);
    steps += step * step;
    errors += error.amount * error.amount;
    along += step * error.amount;
  }
  if (!(errors > 0 && steps > 0)) return std::nullopt;
  const double room = along * along + errors * steps * (kFastestStep * kFastestStep - 1);
  double share = (along + std::sqrt(room)) / errors;
  if (along > 0) share = std::min(share, (1 - kSlowestStep) * steps / along);
  if (!(share >= to_seconds(elapsed) / to_seconds(kLongestHiding))) return std::nullopt;
  return std::min(share, 1.0);
}

void Corrections::follow(const SnapshotFields& fields, const Snapshot& snapshot,
                         std::span<const double> numbers, Duration elapsed, bool by_speed) {
  SNAPRELAY_ASSERT(errors_.size() == numbers.size());
  for (const Record& record : snapshot.records) {
    const TableFields& table = fields.tables[record.table];
    const std::optional<double> hidden =
        by_speed ? share_hidden_by_motion(table, record.first_channel, numbers, elapsed)
                 : std::nullopt;
    for (size_t i = 0; i < table.numbers(); ++i) {
      const schema::Field* field = field_of(table, i);
      const double value = numbers[record.first_channel + i];
      Error& error = errors_[record.first_channel + i];
      const double step = change_of(field, std::exchange(error.last, value), value);
      if (error.amount == 0) continue;
      error.age += elapsed;
      error.fades_by_time |= elapsed > Duration{} && (!hidden || !is_position(field));
      const bool by_time = error.fades_by_time || !hidden;
      const double share = !by_time ? *hidden
                           : elapsed >= error.remaining
                               ? 1
                               : to_seconds(elapsed) / to_seconds(error.remaining);
      const bool runs_back =
          step * error.amount > 0 && share * std::abs(error.amount) > std::abs(step);
      if (runs_back && field && error.age < kLongestWait) {
        error.amount -= step;
      } else {
        error.amount -= share * error.amount;
        if (by_time) error.remaining -= std::min(elapsed, error.remaining);
      }
    }
  }
}

void Corrections::apply(const SnapshotFields& fields, const Snapshot& snapshot,
                        std::span<double> numbers) const {
  for (const Record& record : snapshot.records) {
    const TableFields& table = fields.tables[record.table];
    for (size_t i = 0; i < table.numbers(); ++i) {
      const double amount = errors_[record.first_channel + i].amount;
      double& number = numbers[record.first_channel + i];
      if (amount == 0 || !std::isfinite(number)) continue;
      const schema::Field* field = field_of(table, i);
      if (field && field->bounds && field->period <= 0) {
        number = std::clamp(number + amount, std::min(field->bounds->min, number),
                            std::max(field->bounds->max, number));
      } else {
        number += amount;
      }
    }
  }
}

}  // namespace snaprelay::playout
