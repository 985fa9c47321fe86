#pragma once

#include <algorithm>
#include <optional>

#include "base/time.hpp"

namespace snaprelay::playout {

/// How far to project past the newest snapshot. Projection stops at a limit. If the server has then
/// gone quiet, everything has most likely stopped where it last said, and glides back there. If the
/// link has gone quiet, the game goes on without us, and nothing must be drawn going back.
class Projection {
 public:
  void hear(Instant now) { heard_at_ = now; }
  /// Another snapshot is on the screen.
  void begin() {
    at_limit_since_.reset();
    returned_ = 0;
  }

  /// The picture is `age` past the newest snapshot.
  void advance(Duration age, Duration limit, bool declares_motion, Instant now) {
    if (age <= limit) return;
    if (!at_limit_since_) {
      at_limit_since_ = now - (age - limit);
      quiet_since_.reset();
    }
    if (!quiet_since_ && heard_at_.value_or(now) >= *at_limit_since_) {
      quiet_since_ = heard_at_.value_or(*at_limit_since_);
    }
    if (!quiet_since_) return;
    const Duration returning = now - *quiet_since_ - (declares_motion ? kStallWait : kQuietWait);
    returned_ = std::clamp(to_seconds(returning) / to_seconds(kReturnTime), returned_, 1.0);
  }

  Duration lead(Duration age, Duration limit) const {
    return from_seconds(to_seconds(std::min(age, limit)) * (1 - returned_));
  }

  /// The picture stands at the limit, waiting to learn whether the game has stopped.
  bool waits() const { return at_limit_since_ && returned_ == 0; }

 private:
  /// Time for the link to resend a last snapshot that was lost.
  static constexpr Duration kQuietWait = std::chrono::milliseconds(200);
  /// What gave a velocity last has not stopped: the server has stalled, unless the game is paused.
  static constexpr Duration kStallWait = std::chrono::seconds(2);
  static constexpr Duration kReturnTime = std::chrono::milliseconds(200);

  std::optional<Instant> heard_at_;
  std::optional<Instant> at_limit_since_;
  std::optional<Instant> quiet_since_;
  /// The share of the way back.
  double returned_ = 0;
};

}  // namespace snaprelay::playout
