#pragma once

#include <array>
#include <optional>

#include "playout/delivery.hpp"
#include "playout/transit.hpp"

namespace snaprelay::playout {

/// Says when to release each frame so that frames leave at the cadence at which they were sent.
/// The caller keeps the queue, ordered by release time and then by arrival.
///
/// Stamps compare only within one link generation: call reset() when that changes.
class Dejitter {
 public:
  /// The most that `auto` adds to the fastest transit.
  static constexpr Duration kMaxAutoDelay = std::chrono::milliseconds(250);

  struct Release {
    /// Never before `now`, nor before an earlier-sent frame that came first. Whatever the stamps
    /// say, it is at most kMaxAutoDelay past the fixed delay.
    Instant at;
    /// The frame came after its time, so `at` is now.
    bool underrun = false;
  };

  /// A fixed delay counts from the fastest recent transit. Without one it follows the jitter.
  explicit Dejitter(std::optional<Duration> fixed_delay = std::nullopt) : fixed_(fixed_delay) {}

  /// Numbers order frames that share a stamp, as the pieces of one snapshot do.
  Release schedule(const Delivery& delivery, Instant now);
  /// Forgets the sender's clock. Frames already scheduled stay ahead of later ones.
  void reset() { transit_ = {}; }
  /// The schedule slews to the new setting.
  void set_delay(std::optional<Duration> fixed_delay) { fixed_ = fixed_delay; }

  /// How long a frame with the fastest transit is held.
  Duration delay() const;

 private:
  struct Mark {
    Duration sent_at;
    Instant release;
  };

  Instant between_neighbours(Duration sent_at) const;
  Duration target_offset() const;
  void slew(Duration gap);

  std::optional<Duration> fixed_;
  TransitWindow transit_;
  Delivery newest_;
  /// Release time minus stamp.
  Duration offset_{};
  /// The latest frames that came in order, the newest first.
  std::array<Mark, 16> marks_{Mark{{}, Instant::min()}};
};

}  // namespace snaprelay::playout
