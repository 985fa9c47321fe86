#pragma once

#include <deque>
#include <functional>

#include "playout/corrections.hpp"

namespace snaprelay::playout {

/// How a game predicts.
struct Prediction {
  /// Applies one input to a whole snapshot, in place, as the server would. The player's record
  /// starts at `own_offset_bytes`.
  std::function<void(std::span<uint8_t> snapshot, size_t own_offset_bytes, Bytes input)> step;
  /// The owner field's value in the player's records. If the schema has no owner field, the
  /// player's record is the one with the last input.
  uint64_t player = 0;
  /// Draw all that `step` computes, not just the player's records.
  bool whole_world = false;
  /// Spreads each input's effect over this time, for a game that draws faster than it steps.
  Duration input_interval{};
};

/// The newest snapshot, with the inputs that it does not reflect yet replayed over it.
class Predictor {
 public:
  static constexpr size_t kMaxInputs = 256;

  void configure(Prediction prediction);
  bool configured() const { return prediction_.step != nullptr; }
  /// Forgets the world. Inputs stay until a snapshot reflects them.
  void reset() { state_.reset(); }

  /// Beyond kMaxInputs the oldest is forgotten. The layout is null while there is no schema.
  void add_input(const SnapshotFields* fields, uint64_t number, Bytes input);
  void reconcile(const SnapshotFields& fields, const Snapshot& newest, Duration correction_time);
  /// Lays the prediction over `out`, which has the shape of `drawn`.
  void draw(const SnapshotFields& fields, const Snapshot& drawn, Duration elapsed, Buffer& out);

  const GuessStats& stats() const { return stats_; }
  size_t pending_inputs() const { return inputs_.size(); }

 private:
  struct Input {
    uint64_t number;
    Buffer bytes;
  };

  bool is_own(const SnapshotFields& fields, const Snapshot& snapshot, const Record& record) const;
  const Record* find_own(const SnapshotFields& fields, const Snapshot& snapshot) const;
  void forget_applied_inputs(const SnapshotFields& fields, const Snapshot& snapshot);
  /// Takes `frame_` as the state, new from `server` if that is set. `absorber` hides the difference
  /// for `fade_time`.
  void adopt(const SnapshotFields& fields, const Snapshot* server, Corrections& absorber,
             Duration fade_time);

  Prediction prediction_;
  std::deque<Input> inputs_;
  std::optional<Snapshot> state_;
  Corrections errors_;
  Corrections easing_;
  GuessStats stats_;
  Buffer frame_;
  std::vector<double> numbers_;
};

}  // namespace snaprelay::playout
