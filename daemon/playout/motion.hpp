#pragma once

#include "playout/snapshot.hpp"

// How the numbers of one snapshot become those of the next.
namespace snaprelay::playout {

/// Sets each record's `previous`, unless the schema's hints say that it jumped.
void match_records(const SnapshotFields& fields, const Snapshot& before, Snapshot& after);

/// q and -q are one rotation: makes the four channels at `to` the one nearer to those at `from`.
/// False if either is not finite.
bool align_rotation(const Channel* from, Channel* to);

/// Follows entities from snapshot to snapshot.
class Tracker {
 public:
  explicit Tracker(const SnapshotFields& fields);

  /// Matches the records, then sets the changes of `before` and the rates of `after`. `interval`
  /// is the usual time between snapshots.
  void link(const SnapshotFields& fields, Snapshot& before, Snapshot& after, Duration interval);

 private:
  void cut_undeclared_teleports(const SnapshotFields& fields, const Snapshot& before,
                                Snapshot& after, double seconds, double tick_seconds);

  /// By table: how fast its records have lately moved.
  std::vector<double> top_speeds_;
};

/// The numbers at `share` of the way to the linked next snapshot.
void blend(const SnapshotFields& fields, const Snapshot& snapshot, double share,
           std::vector<double>& out);

/// The numbers `lead` after the snapshot, within their bounds.
void project(const SnapshotFields& fields, const Snapshot& snapshot, Duration lead,
             std::vector<double>& out);

}  // namespace snaprelay::playout
