#pragma once

#include <memory>

#include "playout/clock.hpp"
#include "playout/predictor.hpp"
#include "playout/projection.hpp"
#include "playout/timeline.hpp"

namespace snaprelay::playout {

struct Sample {
  /// In the game's own serialisation. Valid until the next sample().
  Bytes frame;
  /// The moment that it shows, on the sender's clock. It never falls.
  Duration time{};
  /// That moment is past the newest snapshot, so the frame is projected or held.
  bool starved = false;
  /// The same moment on the game's clock, with its fraction, if the schema names one.
  std::optional<double> tick;
};

struct Stats {
  uint64_t snapshots = 0;
  /// Those that came when a newer one was already on the screen.
  uint64_t snapshots_too_late = 0;
  uint64_t samples = 0;
  uint64_t samples_starved = 0;
  /// Checked each time that a snapshot comes while the picture is projected.
  GuessStats projections;
};

/// Takes snapshots as they arrive and gives the one to draw at any moment. Reads no clock.
class Playout {
 public:
  /// Half a second at 1,000 Hz.
  static constexpr size_t kMaxSnapshots = 512;
  static constexpr size_t kMaxBufferBytes = 32 << 20;

  explicit Playout(Settings settings = {}, Losses losses = {})
      : settings_(std::move(settings)), losses_(std::move(losses)) {}

  /// The clock slews to the new delay.
  void update(Settings settings);
  /// Buffered snapshots that fit the new schema stay. It may be null.
  void set_schema(std::shared_ptr<const schema::Schema> schema);
  /// The sender's clock has changed, as it does with a new link generation. What is buffered stays
  /// on the screen until the next snapshot replaces it.
  void restart() { restarting_ = true; }

  /// False if the frame is not a snapshot, or a piece of one.
  bool push(Bytes frame, const Delivery& delivery, Instant now);
  /// Any packet has come, so the link works. A caller that never says so is taken to have no link.
  void hear(Instant now) { projection_.hear(now); }
  /// Nothing before the first snapshot.
  std::optional<Sample> sample(Instant now);

  /// For `hybrid`, which interpolates everything until it has a step function.
  void set_prediction(Prediction prediction);
  /// Keeps an input that the game sends to the server under this number, and applies it.
  void add_input(uint64_t number, Bytes input);

  /// Null until a schema describes the snapshot.
  const SnapshotFields* fields() const { return fields_.get(); }
  const Settings& settings() const { return settings_; }
  const Clock& clock() const { return clock_; }
  /// What playout adds to a snapshot with the fastest transit.
  Duration delay() const {
    return settings_.strategy == Strategy::latest ? Duration{} : clock_.delay();
  }
  const Stats& stats() const { return stats_; }
  const Predictor& predictor() const { return predictor_; }

 private:
  bool holds() const { return settings_.hold && settings_.strategy != Strategy::extrapolate; }
  bool has_snapshots() const { return timeline_ && !timeline_->empty(); }
  Duration projection_limit() const;
  Duration fade_time() const;
  void reset();
  std::optional<Snapshot> parse(Bytes frame);
  Timeline::Placed insert(Snapshot piece, const Delivery& delivery);
  void correct(Duration drawn_time, bool was_projected);
  void drop_oldest();
  void advance_to(Duration time);
  /// Fills `numbers_`, and gives how far past the first snapshot they are.
  Duration evaluate(Duration time);
  Sample finish(const Snapshot& base, Duration time, Duration age);
  void reconcile();

  Settings settings_;
  Losses losses_;
  std::shared_ptr<const schema::Schema> schema_;
  /// The timeline refers to them, so they stay put when a playout is moved.
  std::unique_ptr<const SnapshotFields> fields_;
  std::unique_ptr<Timeline> timeline_;
  Clock clock_;
  Projection projection_;
  /// For the timeline's first snapshot.
  Corrections corrections_;
  Predictor predictor_;
  bool restarting_ = false;
  std::optional<Instant> sampled_at_;
  Duration shown_time_ = Duration::min();
  std::vector<double> numbers_;
  Buffer expanded_;
  Buffer frame_;
  Stats stats_;
};

}  // namespace snaprelay::playout
