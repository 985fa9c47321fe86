#pragma once

#include "playout/snapshot.hpp"

namespace snaprelay::playout {

/// What was drawn minus what should have been, for each channel of one snapshot. Each error fades
/// to exactly nothing, so what has stopped ends on the server's value.
class Corrections {
 public:
  void reset(const Snapshot& snapshot) { errors_.assign(snapshot.channels.size(), {}); }
  /// Moves on to a matched snapshot. What teleported leaves its errors behind.
  void carry(const SnapshotFields& fields, const Snapshot& before, const Snapshot& after);
  /// The field is null for a component of a rotation.
  void add(size_t channel, const schema::Field* field, double drawn, double right,
           Duration fade_time);
  void fade(Duration elapsed);
  /// Adds the errors to the numbers, but pushes none through a bound.
  void apply(const SnapshotFields& fields, const Snapshot& snapshot,
             std::span<double> numbers) const;

 private:
  struct Error {
    double amount = 0;
    Duration remaining{};
  };

  std::vector<Error> errors_;
  std::vector<Error> spare_;
};

}  // namespace snaprelay::playout
