#pragma once

#include "playout/snapshot.hpp"

// A snapshot that the game sends as several datagrams.
namespace snaprelay::playout {

/// How the entities of a datagram stand to those of a snapshot. Entities are the keyed records of
/// arrays whose length may vary, which are all that a snapshot can be split by.
struct Overlap {
  size_t entities = 0;
  size_t shared = 0;

  /// A few, such as the player's own, may be in every piece.
  bool mostly_new() const { return 2 * shared < entities; }
};
Overlap overlap(const SnapshotFields& fields, const Snapshot& snapshot, const Snapshot& piece);

/// The snapshot before, for the entities that may have been in a lost piece.
struct Carry {
  const Snapshot* snapshot = nullptr;
  /// Its frame, with everything moved on by the gap.
  Bytes moved;
  Duration gap{};
  /// An entity that has not been seen for this long is gone.
  Duration limit{};
};

/// One frame with the entities of all pieces, and then those that only `carry` has, as far as the
/// count fields reach. All else is from the last piece that has it. Nothing if the schema cannot
/// describe the result.
std::optional<Snapshot> join_pieces(const SnapshotFields& fields, std::span<const Snapshot> pieces,
                                    const Carry& carry);

}  // namespace snaprelay::playout
