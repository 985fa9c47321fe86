#pragma once

#include <array>
#include <vector>

#include "base/time.hpp"
#include "link/stream/workspace.hpp"
#include "session/overload/shed.hpp"

namespace snaprelay::session {

/// The server's datagrams that one session has had no time for yet, and the choice of which to
/// leave out under overload. It tells ticks apart by their times of arrival.
///
/// Buffers come from the workspace, and go back to it.
class Backlog {
 public:
  struct Waiting {
    Bytes bytes;
    /// Holds the bytes, unless they are only lent.
    Buffer storage;
    Instant arrived_at;
    uint32_t tick;
    /// How many full-sized pieces of a split snapshot came just before it.
    uint8_t piece;
    /// The first byte of the datagram that opens a tick, and 0 for the others.
    uint8_t tag;
    /// It is about to be removed.
    bool shed = false;
  };

  /// For a datagram that is handled at once, which only an empty backlog allows.
  void pass(Bytes datagram, Instant arrived_at);
  void push(Bytes datagram, Instant arrived_at, link::Workspace& workspace);
  /// The same in two steps, so that what is shed or handled in between is never copied. The bytes
  /// that are lent must last until copy_lent().
  void lend(Bytes datagram, Instant arrived_at);
  void copy_lent(link::Workspace& workspace);
  const Waiting& front() const { return waiting_[first_]; }
  /// The front one has been handled.
  void pop(link::Workspace& workspace);

  /// Leaves out each tick that newer ones replace, and returns how many datagrams that was. A tick
  /// goes or stays whole. It stays if it holds the last datagram of its kind, if part of it has
  /// been handled, or if it came before `keep_before`.
  ///
  /// Sorting a frame into its lane would take much of the time that leaving it out saves. So kinds
  /// go by size, by place among a snapshot's pieces, and by the first byte where that looks like a
  /// tag.
  /// If `shed` is given, those left out are added to it.
  size_t shed_replaced(Instant keep_before, link::Workspace& workspace,
                       std::vector<Shed>* shed = nullptr);
  /// For link packets, which replace nothing: leaves out those that came between the two times.
  size_t shed_between(Instant keep_before, Instant keep_after, link::Workspace& workspace);

  bool empty() const { return size() == 0; }
  size_t size() const { return waiting_.size() - first_; }
  /// The owner should leave further datagrams in the kernel.
  bool full() const;
  /// The front one is of the same tick as the last one handled.
  bool in_tick() const { return !empty() && front().tick == begun_tick_; }
  /// The mean time between the ticks that wait; zero unless there are at least two.
  Duration tick_interval() const;
  size_t memory_bytes() const { return memory_bytes_; }

 private:
  Waiting classify(Bytes datagram, Instant arrived_at);
  void learn_tag(uint8_t first_byte);
  size_t remove_shed(link::Workspace& workspace, std::vector<Shed>* shed = nullptr);

  std::vector<Waiting> waiting_;
  /// Those before it have been handled.
  size_t first_ = 0;
  size_t memory_bytes_ = 0;

  Instant tick_began_at_{};
  Instant last_arrived_at_{};
  uint32_t tick_ = 0;
  uint32_t begun_tick_ = 0;
  /// How many full-sized pieces have come in a row in this tick.
  uint8_t pieces_ = 0;
  /// Above 0 while first bytes repeat, as tags do and counters do not.
  int8_t tag_score_ = 0;
  std::array<uint8_t, 4> recent_tags_{};
};

}  // namespace snaprelay::session
