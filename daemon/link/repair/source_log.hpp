#pragma once

#include <optional>

#include "link/repair/row.hpp"
#include "link/transport/ring.hpp"

namespace snaprelay::link {

/// The sources of recent packets, for as long as a row can cover them.
class SourceLog {
 public:
  /// Pushes out the oldest if the log is full.
  void add(PacketNumber number, Bytes source, Instant now);
  /// The view holds until the next change.
  std::optional<Bytes> find(PacketNumber number) const;

  /// Forgets the oldest sources, up to the first that is neither below the number nor older than
  /// the time.
  void forget(PacketNumber below, Instant before);
  size_t memory_bytes() const { return entries_.capacity_bytes() + bytes_.capacity(); }

 private:
  using Place = Serial<struct LoggedSourceTag>;

  struct Entry {
    PacketNumber number;
    Instant added_at;
    /// Counts all bytes ever added.
    uint64_t offset = 0;
    size_t size = 0;
  };

  uint64_t end_offset() const { return first_offset_ + bytes_.size(); }
  uint64_t held_from() const {
    return entries_.empty() ? end_offset() : entries_[entries_.first()].offset;
  }

  /// In the order added.
  Ring<Entry, Place> entries_;
  Buffer bytes_;
  uint64_t first_offset_ = 0;
};

}  // namespace snaprelay::link
