#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>

#include "address/ip.hpp"
#include "session/history/diagnosis.hpp"
#include "session/history/limits.hpp"

namespace snaprelay::history {

/// Who a session is.
struct Identity {
  std::string route;
  /// "forward", "encode" or "decode": what this session is, whatever its route.
  std::string_view mode;
  /// Empty without a token.
  std::string player;
  Address client;
  Address source;
  Address upstream;
};

using TrackId = uint64_t;

/// One session's history, copied out of the archive.
struct Trace {
  Identity identity;
  Instant joined_at;
  /// kNever while it lasts.
  Instant left_at;
  /// When the first of `seconds` began. Earlier ones were not asked for, or are forgotten.
  Instant start;
  std::vector<Second> seconds;
  /// By start.
  std::vector<Episode> episodes;
};

/// Who was there and who lagged, to compare one session with the others.
struct Census {
  struct Presence {
    TrackId track;
    Address upstream;
    Instant from;
    Instant to;
  };
  struct Lag {
    TrackId track;
    Cause cause;
    Instant from;
    Instant to;
  };
  /// The other sessions that were there during an episode, and those with its cause at the time.
  struct Others {
    size_t present = 0;
    size_t affected = 0;
  };
  struct Comparison {
    Others on_server;
    Others on_relay;
  };

  Comparison compare(TrackId track, const Address& upstream, const Episode& episode) const;

  std::vector<Presence> sessions;
  std::vector<Lag> lags;
};

/// The histories of all a relay's sessions, ended ones included, within one memory limit. When that
/// is reached the oldest goes first, whoever it belongs to.
class Archive {
 public:
  using Filter = std::function<bool(const Identity&)>;

  void set_limits(const Limits& limits) { limits_ = limits; }
  const Limits& limits() const { return limits_; }

  /// `start` is when its first second begins.
  TrackId open(Identity identity, Direction inbound, Instant joined_at, Instant start);
  void append(TrackId id, const Second& second, Findings& findings);
  /// The session has new addresses. It is still found by those just before them.
  void move(TrackId id, const Identity& identity);
  void close(TrackId id, Instant now, Findings& findings);
  /// Forgets what is too old. Call it now and then.
  void expire(Instant now);

  /// The sessions that pass the filter and lasted until `since` or later, newest first.
  std::vector<TrackId> find(const Filter& filter, Instant since) const;
  Trace trace(TrackId id, Instant since) const;
  Census census(Instant since) const;

  size_t memory_bytes() const;
  /// Nothing after this has been forgotten.
  Instant complete_since() const { return complete_since_; }

 private:
  static constexpr size_t kPageSeconds = 20;
  /// Pages are allocated by the slab, so that their long lives pin no other freed memory.
  static constexpr size_t kSlabPages = 128;
  static constexpr uint64_t kNoPage = 0;

  /// Consecutive seconds of one session. Pages are numbered in the order in which they are begun.
  struct Page {
    uint64_t previous = kNoPage;
    Instant start;
    uint8_t size = 0;
    std::array<Second, kPageSeconds> seconds;
  };
  using Slab = std::array<Page, kSlabPages>;

  struct Track {
    Identity identity;
    std::unique_ptr<Identity> former;
    Diagnosis diagnosis;
    Instant joined_at;
    Instant next_second;
    Instant left_at = kNever;
    uint64_t last_page = kNoPage;
  };

  Page* find_page(uint64_t number) const;
  Page& writable_page(Track& track);
  void keep_episodes(TrackId id, const Findings& findings, size_t from);
  /// Forgets the oldest things for as long as they are from before `limit`, or memory is short.
  void forget(Instant limit);
  static size_t memory_of(const Track& track);

  Limits limits_;
  std::unordered_map<TrackId, Track> tracks_;
  TrackId next_track_ = 1;
  /// These three are each oldest first.
  std::deque<TrackId> ended_;
  std::deque<std::pair<TrackId, Episode>> episodes_;
  std::deque<std::unique_ptr<Slab>> slabs_;
  uint64_t first_page_ = 1;
  uint64_t next_page_ = 1;
  size_t track_bytes_ = 0;
  Instant complete_since_{};
};

}  // namespace snaprelay::history
