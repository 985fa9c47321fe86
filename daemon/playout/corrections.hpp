#pragma once

#include <cmath>
#include <functional>

#include "playout/snapshot.hpp"

namespace snaprelay::playout {

/// How often a guess was compared with what the server then said, and how far off it was. A
/// distance is that of the entity that was farthest off, in the units of its position fields.
struct GuessStats {
  uint64_t checked = 0;
  uint64_t wrong = 0;
  double distance_sum = 0;
  double distance_max = 0;

  void add(double distance);
};

/// What was drawn minus what should have been, for each channel of one snapshot. Each error fades
/// to exactly nothing, so what has stopped ends on the server's value.
class Corrections {
 public:
  void reset(const Snapshot& snapshot) { errors_.assign(snapshot.channels.size(), {}); }
  /// Moves on to a matched snapshot. What teleported leaves its errors behind.
  void carry(const SnapshotFields& fields, const Snapshot& before, const Snapshot& after);
  /// Moves to the same snapshot with records added or taken away.
  void rearrange(const SnapshotFields& fields, const Snapshot& before, const Snapshot& after);

  /// `right` takes the place of the numbers that follow() or revise() was last given, and the
  /// difference becomes an error. Gives the distance as GuessStats counts it, among the
  /// records that `counts` picks.
  double revise(const SnapshotFields& fields, const Snapshot& snapshot,
                std::span<const double> right, Duration fade_time,
                const std::function<bool(const Record&)>& counts = {});
  /// Lets `elapsed` pass, in which the true numbers became these. No error fades so fast that
  /// something runs backwards. With `by_speed`, a position's fades as fast as its motion hides.
  void follow(const SnapshotFields& fields, const Snapshot& snapshot,
              std::span<const double> numbers, Duration elapsed, bool by_speed);
  /// Adds the errors to the numbers, but pushes none through a bound.
  void apply(const SnapshotFields& fields, const Snapshot& snapshot,
             std::span<double> numbers) const;

 private:
  struct Error {
    double amount = 0;
    Duration remaining{};
    Duration age{};
    /// Motion could not hide it, and what is left is not worth trailing behind for.
    bool fades_by_time = false;
    /// The true number when last seen. What has just appeared was not drawn anywhere.
    double last = NAN;
  };

  std::optional<double> share_hidden_by_motion(const TableFields& table, size_t first,
                                               std::span<const double> numbers,
                                               Duration elapsed) const;

  std::vector<Error> errors_;
  std::vector<Error> spare_;
};

}  // namespace snaprelay::playout
