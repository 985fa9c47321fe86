#pragma once

#include "playout/snapshot.hpp"

// Whether an entity moved or jumped. Each is judged by its own motion alone.
namespace snaprelay::playout {

/// What lies between two snapshots. A tick here is the usual time between two.
struct Gap {
  Duration length{};
  Duration tick{};
  /// Snapshots that were sent and lost, in which anything may have moved.
  double lost = 0;
  /// Ticks for which a busy relay may have left the snapshot out, and in which what was moving
  /// moved on. A longer silence is the server's, and nothing happened in it.
  double left_out = 0;

  double steps() const { return 1 + lost + left_out; }
};

/// Sets each record's `previous`, unless the schema's hints say that it jumped in one step.
void match_records(const SnapshotFields& fields, const Snapshot& before, Snapshot& after);

/// The snapshot that comes after the two, and shows whether a sudden speed was kept up.
struct Following {
  const Snapshot* snapshot = nullptr;
  Gap gap;
};

/// Sets each record's `previous` unless it jumped, by the schema's hints or else by a guess, and
/// notes how fast it moves.
void follow_records(const SnapshotFields& fields, const Snapshot& before, Snapshot& after,
                    const Gap& gap, const Following& following);

}  // namespace snaprelay::playout
