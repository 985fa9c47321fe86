#include "playout/playout.hpp"

#include <algorithm>
#include <utility>

#include "playout/motion.hpp"

namespace snaprelay::playout {
namespace {

/// No snapshot is overtaken by this much: the sender's clock has changed.
constexpr Duration kStampDiscontinuity = std::chrono::seconds(10);
/// With 5% loss in bursts of three at 60 Hz, this covers all but one burst in a hundred.
constexpr Duration kUsualProjectionLimit = std::chrono::milliseconds(200);
/// Long enough not to read as a jump, and short enough not to read as drift.
constexpr Duration kUsualFadeTime = std::chrono::milliseconds(100);
/// What is drawn depends on the snapshots on either side, and on one more for teleports.
constexpr size_t kSnapshotsInView = 3;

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
  std::vector<std::pair<Buffer, Delivery>> buffered;
  if (timeline_) {
    timeline_->for_each_piece([&](const Snapshot& piece, const Delivery& delivery) {
      if (fields_->contract(piece.frame, frame_)) buffered.emplace_back(frame_, delivery);
    });
  }
  timeline_.reset();
  fields_.reset();
  predictor_.reset();
  schema_ = std::move(schema);
  std::optional<SnapshotFields> found = SnapshotFields::find(schema_, settings_.kind);
  if (!found) return;
  fields_ = std::make_unique<const SnapshotFields>(std::move(*found));
  timeline_ = std::make_unique<Timeline>(*fields_, losses_);
  for (const auto& [frame, delivery] : buffered) {
    if (std::optional<Snapshot> piece = parse(frame)) insert(std::move(*piece), delivery);
  }
  reconcile();
}

void Playout::reset() {
  restarting_ = false;
  clock_ = {};
  shown_time_ = Duration::min();
  timeline_ = std::make_unique<Timeline>(*fields_, losses_);
  predictor_.reset();
}

Duration Playout::projection_limit() const {
  if (holds()) return {};
  return settings_.max_extrapolation.value_or(
      std::max(kUsualProjectionLimit, 2 * clock_.interval()));
}

Duration Playout::fade_time() const { return settings_.correction_time.value_or(kUsualFadeTime); }

std::optional<Snapshot> Playout::parse(Bytes frame) {
  if (!fields_ || !fields_->expand(frame, expanded_)) return std::nullopt;
  return Snapshot::parse(*fields_, expanded_);
}

bool Playout::push(Bytes frame, const Delivery& delivery, Instant now) {
  std::optional<Snapshot> piece = parse(frame);
  if (!piece) return false;
  if (has_snapshots()) {
    const Delivery& newest = timeline_->newest_delivery();
    restarting_ |=
        delivery.steps_back_from(newest) || newest.sent_at - delivery.sent_at > kStampDiscontinuity;
  }
  if (restarting_) reset();
  const std::optional<Duration> drawn_time = clock_.render_time();
  const bool was_projected =
      drawn_time && timeline_->size() == 1 && *drawn_time > timeline_->newest().moment;

  const Timeline::Placed placed = insert(std::move(*piece), delivery);
  stats_.snapshots += placed.first || placed.stands_still;
  if (!placed.stands_still) clock_.observe(placed.moment, delivery, now);
  if (!placed.index) {
    ++stats_.snapshots_too_late;
    return true;
  }
  const bool is_newest = placed.moment == timeline_->newest().moment;
  if (drawn_time && *placed.index < kSnapshotsInView && !holds() &&
      settings_.strategy != Strategy::latest) {
    correct(*drawn_time, was_projected);
  }
  if (is_newest) reconcile();
  return true;
}

Timeline::Placed Playout::insert(Snapshot piece, const Delivery& delivery) {
  const bool is_first = timeline_->empty();
  Timeline::Placed placed = timeline_->add(std::move(piece), delivery, clock_.interval());
  if (is_first && placed.index) {
    corrections_.reset((*timeline_)[0]);
    projection_.begin();
  } else if (placed.old_front) {
    corrections_.rearrange(*fields_, *placed.old_front, (*timeline_)[0]);
  }
  while (timeline_->size() > kMaxSnapshots ||
         (timeline_->size() > 2 && timeline_->memory_bytes() > kMaxBufferBytes)) {
    drop_oldest();
  }
  return placed;
}

// A snapshot changes what should have been drawn. The difference becomes an error that fades.
void Playout::correct(Duration drawn_time, bool was_projected) {
  advance_to(drawn_time);
  evaluate(drawn_time);
  const double distance = corrections_.revise(*fields_, (*timeline_)[0], numbers_, fade_time());
  if (was_projected) stats_.projections.add(distance);
}

void Playout::drop_oldest() {
  corrections_.carry(*fields_, (*timeline_)[0], (*timeline_)[1]);
  timeline_->drop_front();
  projection_.begin();
}

void Playout::advance_to(Duration time) {
  while (timeline_->size() > 1 && (*timeline_)[1].moment <= time) drop_oldest();
}

Duration Playout::evaluate(Duration time) {
  const Snapshot& base = (*timeline_)[0];
  const Duration age = std::max(time - base.moment, Duration{});
  if (timeline_->size() == 1) {
    const Duration lead = projection_.lead(age, projection_limit());
    project(*fields_, base, lead, numbers_);
    return lead;
  }
  const Duration gap = std::max((*timeline_)[1].moment - base.moment, Duration(1));
  // What ends with this snapshot has been seen for a tick more, whatever the limit on guessing.
  const Duration limit = holds() ? Duration{} : std::max(projection_limit(), clock_.interval());
  blend(*fields_, base, std::min(to_seconds(age) / to_seconds(gap), 1.0),
        projection_.lead(age, limit), numbers_);
  return age;
}

std::optional<Sample> Playout::sample(Instant now) {
  if (!has_snapshots()) return std::nullopt;
  ++stats_.samples;
  const Duration elapsed = std::max(now - sampled_at_.value_or(now), Duration{});
  sampled_at_ = now;
  Duration time = clock_.advance(settings_, now);
  if (settings_.strategy == Strategy::latest) {
    advance_to(Duration::max());
    corrections_.reset((*timeline_)[0]);
    expanded_ = (*timeline_)[0].frame;
    return finish((*timeline_)[0], (*timeline_)[0].moment, {});
  }
  advance_to(time);
  const Snapshot& base = (*timeline_)[0];
  if (timeline_->size() == 1) {
    clock_.rewind_to(base.moment + projection_limit(), settings_);
    time = clock_.render_time().value_or(time);
    projection_.advance(time - base.moment, projection_limit(), base.declares_motion, now);
  }
  const Duration age = evaluate(time);
  // An error that faded while everything stands would be the only motion, and may be backwards.
  const bool waits = timeline_->size() == 1 && projection_.waits() && !holds();
  corrections_.follow(*fields_, base, numbers_, waits ? Duration{} : elapsed,
                      !settings_.correction_time);
  corrections_.apply(*fields_, base, numbers_);
  base.write(*fields_, numbers_, expanded_);
  predictor_.draw(*fields_, base, elapsed, expanded_);
  restore_tag(fields_->kind(), expanded_);

  shown_time_ = std::max(shown_time_, time);
  Sample sample = finish(base, shown_time_, age);
  sample.starved = timeline_->size() == 1 && time > base.moment;
  stats_.samples_starved += sample.starved;
  return sample;
}

Sample Playout::finish(const Snapshot& base, Duration time, Duration age) {
  // Larger numbers take more bytes, and may outgrow a datagram. The last piece did not.
  if (!fields_->contract(expanded_, frame_) && !fields_->contract(base.frame, frame_)) {
    fields_->contract(timeline_->front_piece().frame, frame_);
  }
  Sample sample{frame_, time};
  if (fields_->clock) sample.tick = timeline_->tick_at(age);
  return sample;
}

void Playout::set_prediction(Prediction prediction) {
  predictor_.configure(std::move(prediction));
  reconcile();
}

void Playout::add_input(uint64_t number, Bytes input) {
  if (settings_.strategy == Strategy::hybrid) predictor_.add_input(fields(), number, input);
}

void Playout::reconcile() {
  if (settings_.strategy != Strategy::hybrid || !has_snapshots()) return;
  predictor_.reconcile(*fields_, timeline_->newest(), fade_time());
}

}  // namespace snaprelay::playout
