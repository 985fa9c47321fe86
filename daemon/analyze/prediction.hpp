#pragma once

#include <array>
#include <map>

#include "analyze/recording.hpp"
#include "codec/format/profile.hpp"

namespace snaprelay::analyze {

/// The same each way.
struct LossyPath {
  Duration round_trip = std::chrono::milliseconds(100);
  double loss = 0;
  /// The mean number of packets lost in a row; 1 for losses that are independent.
  double burst_length = 1;
};

/// One direction of all players, through a link on such a path.
struct Delivery {
  /// The share of frames that came at most this long after they would have without loss.
  double share_within(Duration lateness) const;
  double delivered_share() const { return share_within(Duration::max()); }
  double per_frame(uint64_t sum) const {
    return frames == 0 ? 0 : static_cast<double>(sum) / static_cast<double>(frames);
  }

  uint64_t frames = 0;
  std::map<Duration, uint64_t> frames_by_lateness;
  uint64_t packets = 0;
  uint64_t wire_bytes = 0;
  /// With the IP and UDP headers.
  uint64_t network_bytes = 0;
};

/// What the link would deliver and send with `repair: off` and with `repair: auto`.
struct Prediction {
  /// The share of frames that came at most that many of their direction's ticks late.
  double share_within_ticks(bool repair, Direction direction, int ticks) const;
  const Delivery& of(bool repair, Direction direction) const {
    return (repair ? with_repair : without_repair)[static_cast<size_t>(direction)];
  }
  /// Per player; 0 if the recording has no duration.
  double kbit_per_second(const Delivery& delivery) const;

  LossyPath path;
  /// These three are by direction.
  std::array<Delivery, 2> without_repair;
  std::array<Delivery, 2> with_repair;
  /// The mean gap between bursts of frames.
  std::array<Duration, 2> tick{};
  /// The time for which the players were there, added up.
  double player_seconds = 0;
};

/// Plays every player's frames through the real link, once in each mode. `profile` may be null.
Prediction predict(const Recording& recording, const std::shared_ptr<const codec::Profile>& profile,
                   const LossyPath& path);

}  // namespace snaprelay::analyze
