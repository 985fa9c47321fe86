#include "playout/playout.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace snaprelay::playout {
namespace {

/// No snapshot is overtaken by this much: the sender's clock has changed.
constexpr Duration kStampDiscontinuity = std::chrono::seconds(10);
/// A projection waits this long at its limit, then takes as long to return to the last state.
constexpr Duration kReturnTime = std::chrono::milliseconds(200);

/// How far to project when the newest snapshot is `age` old. A server that has gone quiet has most
/// likely stopped where it last said.
Duration projection_lead(Duration age, Duration limit) {
  if (age <= limit + kReturnTime) return std::min(age, limit);
  const double returned = to_seconds(age - limit - kReturnTime) / to_seconds(kReturnTime);
  return from_seconds(to_seconds(limit) * std::max(1 - returned, 0.0));
}

/// Whatever the hints say of the fields under it, the game must still know the frame for a
/// snapshot.
void restore_tag(const schema::Kind& kind, Buffer& frame) {
  for (size_t i = 0; i < kind.tag.size(); ++i) {
    uint8_t& bits = frame[kind.tag_offset_bytes + i];
    bits ^= (bits ^ kind.tag[i]) & (kind.tag_mask.empty() ? 0xff : kind.tag_mask[i]);
  }
}

}  // namespace

void Playout::update(Settings settings) {
  const Settings old = std::exchange(settings_, std::move(settings));
  if (settings_.kind != old.kind) set_schema(schema_);
  if (settings_.strategy == old.strategy) return;
  predictor_.reset();
  reconcile();
}

void Playout::set_schema(std::shared_ptr<const schema::Schema> schema) {
  schema_ = std::move(schema);
  fields_ = SnapshotFields::find(schema_, settings_.kind);
  const std::deque<Snapshot> buffered = std::exchange(snapshots_, {});
  buffer_bytes_ = 0;
  predictor_.reset();
  if (!fields_) return;
  tracker_.emplace(*fields_);
  for (const Snapshot& old : buffered) {
    if (auto snapshot = Snapshot::parse(*fields_, old.frame, old.stamp))
      insert(std::move(*snapshot));
  }
  reconcile();
}

void Playout::reset() {
  restarting_ = false;
  clock_ = {};
  snapshots_.clear();
  buffer_bytes_ = 0;
  predictor_.reset();
}

bool Playout::push(Bytes frame, Duration sent_at, Instant now) {
  std::optional<Snapshot> snapshot =
      fields_ ? Snapshot::parse(*fields_, frame, sent_at) : std::nullopt;
  if (!snapshot) return false;
  if (!snapshots_.empty() && snapshots_.back().stamp - sent_at > kStampDiscontinuity) restart();
  if (restarting_) reset();
  ++stats_.snapshots;
  clock_.observe(sent_at, now);
  if (!snapshots_.empty() && sent_at < snapshots_.front().stamp) {
    ++stats_.snapshots_too_late;
    return true;
  }
  // Stamps are coarse. Of two snapshots with the same one, the second to arrive is the newer.
  for (const Snapshot& other : snapshots_) {
    if (other.stamp == snapshot->stamp) ++snapshot->stamp;
  }
  const bool newest = snapshots_.empty() || snapshot->stamp > snapshots_.back().stamp;
  const bool on_screen =
      snapshots_.size() == 1 || (!newest && snapshot->stamp < snapshots_[1].stamp);
  const std::optional<Duration> drawn_time = clock_.render_time();
  if (on_screen && drawn_time && !holds() && settings_.strategy != Strategy::latest) {
    insert_smoothly(std::move(*snapshot), *drawn_time);
  } else {
    insert(std::move(*snapshot));
  }
  if (newest) reconcile();
  return true;
}

void Playout::insert(Snapshot snapshot) {
  buffer_bytes_ += snapshot.memory_bytes();
  if (snapshots_.empty()) corrections_.reset(snapshot);
  size_t place = snapshots_.size();
  while (place > 0 && snapshots_[place - 1].stamp > snapshot.stamp) --place;
  snapshots_.insert(snapshots_.begin() + static_cast<ptrdiff_t>(place), std::move(snapshot));
  // Rates and the signs of rotations pass from each snapshot to the next.
  for (size_t i = std::max<size_t>(place, 1); i < snapshots_.size(); ++i) {
    tracker_->link(*fields_, snapshots_[i - 1], snapshots_[i], clock_.interval());
  }
  while (snapshots_.size() > kMaxSnapshots ||
         (snapshots_.size() > 2 && buffer_bytes_ > kMaxBufferBytes)) {
    drop_oldest();
  }
}

// The snapshot changes what should have been drawn. The difference becomes an error that fades.
void Playout::insert_smoothly(Snapshot snapshot, Duration drawn_time) {
  evaluate(drawn_time, drawn_);
  inserting_ = true;
  insert(std::move(snapshot));
  advance_to(drawn_time);
  inserting_ = false;
  evaluate(drawn_time, numbers_);
  for (const Record& record : snapshots_.front().records) {
    const TableFields& table = fields_->tables[record.table];
    for (size_t i = 0; i < table.numbers(); ++i) {
      const size_t channel = record.first_channel + i;
      corrections_.add(channel, i < table.scalars.size() ? table.scalars[i].field : nullptr,
                       drawn_[channel], numbers_[channel], settings_.correction_time);
    }
  }
}

void Playout::drop_oldest() {
  const Snapshot& before = snapshots_[0];
  const Snapshot& after = snapshots_[1];
  corrections_.carry(*fields_, before, after);
  if (inserting_) {
    // What has just appeared was not drawn anywhere, and NaN makes no correction.
    numbers_.assign(after.channels.size(), std::numeric_limits<double>::quiet_NaN());
    for_each_continued(*fields_, before, after, [&](size_t from, size_t to, const schema::Field*) {
      numbers_[to] = drawn_[from];
    });
    drawn_.swap(numbers_);
  }
  buffer_bytes_ -= before.memory_bytes();
  snapshots_.pop_front();
}

void Playout::advance_to(Duration time) {
  while (snapshots_.size() > 1 && snapshots_[1].stamp <= time) drop_oldest();
}

void Playout::evaluate(Duration time, std::vector<double>& numbers) const {
  const Snapshot& base = snapshots_.front();
  const Duration age = std::max(time - base.stamp, Duration{});
  if (snapshots_.size() > 1) {
    const double share = to_seconds(age) / to_seconds(snapshots_[1].stamp - base.stamp);
    blend(*fields_, base, std::min(share, 1.0), numbers);
  } else {
    const Duration limit = holds() ? Duration{} : settings_.max_extrapolation;
    project(*fields_, base, projection_lead(age, limit), numbers);
  }
}

std::optional<Sample> Playout::sample(Instant now) {
  if (snapshots_.empty()) return std::nullopt;
  ++stats_.samples;
  const Duration elapsed = std::max(now - sampled_at_.value_or(now), Duration{});
  sampled_at_ = now;
  const Duration time = clock_.advance(settings_, now);
  corrections_.fade(elapsed);
  if (settings_.strategy == Strategy::latest) {
    advance_to(Duration::max());
    frame_ = snapshots_.front().frame;
    return Sample{frame_, snapshots_.front().stamp};
  }
  advance_to(time);
  const Snapshot& base = snapshots_.front();
  evaluate(time, numbers_);
  corrections_.apply(*fields_, base, numbers_);
  base.write(*fields_, numbers_, frame_);
  predictor_.draw(*fields_, base, elapsed, frame_);
  restore_tag(fields_->kind(), frame_);
  const bool starved = snapshots_.size() == 1 && time > base.stamp;
  stats_.samples_starved += starved;
  return Sample{frame_, time, starved};
}

void Playout::set_prediction(Prediction prediction) {
  predictor_.configure(std::move(prediction));
  reconcile();
}

void Playout::add_input(uint64_t number, Bytes input) {
  if (settings_.strategy == Strategy::hybrid) predictor_.add_input(fields(), number, input);
}

void Playout::reconcile() {
  if (settings_.strategy != Strategy::hybrid || snapshots_.empty()) return;
  predictor_.reconcile(*fields_, snapshots_.back(), settings_.correction_time);
}

}  // namespace snaprelay::playout
