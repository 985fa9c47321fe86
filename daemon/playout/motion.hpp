#pragma once

#include "playout/teleports.hpp"

// How the numbers of one snapshot become those of the next.
namespace snaprelay::playout {

/// q and -q are one rotation: makes the four channels at `to` the one nearer to those at `from`.
/// False if either is not finite.
bool align_rotation(const Channel* from, Channel* to);

/// Sets the changes of `before` and the rates of `after`, whose records have been matched.
void link_channels(const SnapshotFields& fields, Snapshot& before, Snapshot& after, const Gap& gap);

/// The numbers at `share` of the way to the linked next snapshot. What ends or jumps there moves on
/// meanwhile, as project() has it.
void blend(const SnapshotFields& fields, const Snapshot& snapshot, double share, Duration lead,
           std::vector<double>& out);

/// The numbers `lead` after the snapshot, within their bounds.
void project(const SnapshotFields& fields, const Snapshot& snapshot, Duration lead,
             std::vector<double>& out);

}  // namespace snaprelay::playout
