#pragma once

#include <mutex>

#include "relay/shared/who.hpp"
#include "session/history/archive.hpp"

namespace snaprelay::relay {

/// What a relay remembers of one player.
struct PlayerStory {
  struct Session {
    history::Trace trace;
    /// One for each of the trace's episodes.
    std::vector<history::Census::Comparison> comparisons;
  };

  /// Newest first.
  std::vector<Session> sessions;
  /// Older ones that match too.
  size_t sessions_left_out = 0;
  /// Before this, some of what was asked for may be forgotten.
  Instant complete_since;
};

/// The archive of all a relay's workers. Any thread may call it.
class SharedHistory {
 public:
  /// An address without a port may stand for a whole site.
  static constexpr size_t kMaxSessionsTold = 32;

  /// Calls `use(archive)` under the lock.
  template <typename Use>
  auto with(Use use) {
    const std::lock_guard lock(mutex_);
    return use(archive_);
  }

  PlayerStory story(const Who& who, Instant since);

 private:
  std::mutex mutex_;
  history::Archive archive_;
};

}  // namespace snaprelay::relay
