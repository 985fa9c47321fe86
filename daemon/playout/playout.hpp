#pragma once

#include <deque>

#include "playout/clock.hpp"
#include "playout/motion.hpp"
#include "playout/predictor.hpp"

namespace snaprelay::playout {

struct Sample {
  /// In the game's own layout. Valid until the next sample().
  Bytes frame;
  /// The moment that it shows, on the sender's clock.
  Duration time{};
  /// That moment is past the newest snapshot, so the frame is projected or held.
  bool starved = false;
};

struct Stats {
  uint64_t snapshots = 0;
  /// Those that came when a newer one was already on the screen.
  uint64_t snapshots_too_late = 0;
  uint64_t samples = 0;
  uint64_t samples_starved = 0;
};

/// Takes snapshots as they arrive and gives the one to draw at any moment. Reads no clock.
class Playout {
 public:
  static constexpr size_t kMaxSnapshots = 256;
  static constexpr size_t kMaxBufferBytes = 32 << 20;

  explicit Playout(Settings settings = {}) : settings_(std::move(settings)) {}

  /// The clock slews to the new delay.
  void update(Settings settings);
  /// Buffered snapshots that fit the new schema stay. It may be null.
  void set_schema(std::shared_ptr<const schema::Schema> schema);
  /// The sender's clock has changed, as it does with a new link generation. What is buffered stays
  /// on the screen until the next snapshot replaces it.
  void restart() { restarting_ = true; }

  /// False if the frame is not a snapshot.
  bool push(Bytes frame, Duration sent_at, Instant now);
  /// Nothing before the first snapshot.
  std::optional<Sample> sample(Instant now);

  /// For `hybrid`, which interpolates everything until it has a step function.
  void set_prediction(Prediction prediction);
  /// Keeps an input that the game sends to the server under this number, and applies it.
  void add_input(uint64_t number, Bytes input);

  /// Null until a schema describes the snapshot.
  const SnapshotFields* fields() const { return fields_ ? &*fields_ : nullptr; }
  const Settings& settings() const { return settings_; }
  const Clock& clock() const { return clock_; }
  /// What playout adds to a snapshot with the fastest transit.
  Duration delay() const {
    return settings_.strategy == Strategy::latest ? Duration{} : clock_.delay();
  }
  const Stats& stats() const { return stats_; }
  size_t pending_inputs() const { return predictor_.pending_inputs(); }

 private:
  bool holds() const { return settings_.hold && settings_.strategy != Strategy::extrapolate; }
  void reset();
  void insert(Snapshot snapshot);
  void insert_smoothly(Snapshot snapshot, Duration drawn_time);
  void drop_oldest();
  void advance_to(Duration time);
  void evaluate(Duration time, std::vector<double>& numbers) const;
  void reconcile();

  Settings settings_;
  std::shared_ptr<const schema::Schema> schema_;
  std::optional<SnapshotFields> fields_;
  std::optional<Tracker> tracker_;
  Clock clock_;
  /// By stamp. The first is the one on the screen, to which `corrections_` and `drawn_` belong.
  std::deque<Snapshot> snapshots_;
  size_t buffer_bytes_ = 0;
  Corrections corrections_;
  /// While a snapshot is inserted: the numbers as they stood without it.
  std::vector<double> drawn_;
  bool inserting_ = false;
  bool restarting_ = false;
  Predictor predictor_;
  std::optional<Instant> sampled_at_;
  std::vector<double> numbers_;
  Buffer frame_;
  Stats stats_;
};

}  // namespace snaprelay::playout
