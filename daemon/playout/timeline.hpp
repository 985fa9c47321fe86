#pragma once

#include <deque>

#include "playout/cadence.hpp"
#include "playout/teleports.hpp"

namespace snaprelay::playout {

/// The snapshots that wait to be drawn, in order: each joined from its pieces, given its moment,
/// and linked to the one before. The first is the one on the screen.
class Timeline {
 public:
  static constexpr size_t kMaxPieces = 64;

  /// The fields must outlive it.
  Timeline(const SnapshotFields& fields, Losses losses)
      : fields_(fields), losses_(std::move(losses)), cadence_(fields.clock) {}

  struct Placed {
    Duration moment{};
    /// Where its snapshot stands; nothing if a newer one is on the screen already.
    std::optional<size_t> index;
    /// It is the first datagram of that snapshot.
    bool first = true;
    /// It is a new state of a game whose clock stands still, so its moment is no time of sending.
    bool stands_still = false;
    /// What the first snapshot was, if its records are no longer the same.
    std::optional<Snapshot> old_front;
  };
  /// `interval` is the usual time between snapshots.
  Placed add(Snapshot piece, const Delivery& delivery, Duration interval);
  void drop_front();

  bool empty() const { return entries_.empty(); }
  size_t size() const { return entries_.size(); }
  const Snapshot& operator[](size_t index) const { return entries_[index].snapshot(); }
  const Snapshot& newest() const { return entries_.back().snapshot(); }
  const Delivery& newest_delivery() const { return entries_.back().deliveries.back(); }
  const Snapshot& front_piece() const { return entries_.front().pieces.back(); }
  size_t memory_bytes() const;
  /// The game's clock, `age` into the first snapshot. Requires one.
  double tick_at(Duration age) const;

  template <typename Visit>
  void for_each_piece(Visit visit) const {
    for (const Entry& entry : entries_) {
      for (size_t i = 0; i < entry.pieces.size(); ++i) visit(entry.pieces[i], entry.deliveries[i]);
    }
  }

 private:
  struct Entry {
    /// Both in the order of sending.
    std::vector<Snapshot> pieces;
    std::vector<Delivery> deliveries;
    /// Only where the one piece is not all.
    std::optional<Snapshot> joined;
    size_t joined_pieces = 1;
    bool carries = false;

    Snapshot& snapshot() { return joined ? *joined : pieces.back(); }
    const Snapshot& snapshot() const { return joined ? *joined : pieces.back(); }
  };

  const Entry* before(size_t index) const;
  std::optional<size_t> find_same_tick(const Snapshot& piece, const Delivery& delivery) const;
  void add_piece(size_t index, Snapshot piece, const Delivery& delivery, Placed& placed);
  bool may_lack_a_piece(size_t index) const;
  void join(size_t index, Placed& placed);
  std::optional<Duration> game_time(const Entry& from, const Entry& to) const;
  Gap gap_between(const Entry& from, const Entry& to) const;
  void link(size_t index);

  const SnapshotFields& fields_;
  Losses losses_;
  Cadence cadence_;
  Duration interval_{};
  std::deque<Entry> entries_;
  /// The one that left the screen last, since a late piece joins and links the first anew.
  std::optional<Entry> past_;
  /// For how many more snapshots the game is taken to split them.
  int split_for_ = 0;
};

}  // namespace snaprelay::playout
