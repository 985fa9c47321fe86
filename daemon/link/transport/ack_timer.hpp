#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace snaprelay::link {

inline constexpr Duration kMaxAckWait = std::chrono::milliseconds(50);

/// Decides how long an ACK may wait for a packet to ride on, from the pace of both ends' frames.
class AckTimer {
 public:
  void on_frame_received(Instant now) { inbound_.note(now); }
  void on_frame_sent(Instant now) { outbound_.note(now); }

  Duration wait(Instant now) const {
    // If our own frames are flowing, it pays to wait for the next one and ride on it.
    const Duration own_gap = outbound_.gap + outbound_.gap / 4;
    const bool flowing =
        now - outbound_.last < 2 * own_gap && outbound_.gap <= kMaxAckWait + kMaxAckWait / 4;
    // Just under the peer's interval, so that its next frame can already use the ACK's news.
    const Duration alone = inbound_.gap * 3 / 4;
    return std::min(flowing ? std::max(own_gap, alone) : alone, kMaxAckWait);
  }

  /// About the longest that the peer holds an ACK of ours.
  Duration peer_wait() const {
    return std::min(std::max(inbound_.gap, outbound_.gap) * 5 / 4, kMaxAckWait);
  }

  /// When to stop expecting a next frame of ours for something else to ride on.
  Instant next_frame_by() const {
    const bool steady = outbound_.gap <= kMaxAckWait + kMaxAckWait / 4;
    return outbound_.last + (steady ? outbound_.gap * 3 / 2 : kBurstGap);
  }

 private:
  /// Frames closer together than this belong to one tick.
  static constexpr Duration kBurstGap = std::chrono::milliseconds(1);
  /// Until it is measured, the game is taken to run at 60 Hz.
  static constexpr Duration kFirstGap = std::chrono::milliseconds(16);
  static constexpr int kGapSmoothing = 8;

  /// The mean gap between bursts of frames.
  struct FrameInterval {
    void note(Instant now) {
      const Duration since = last == Instant{} ? gap : now - last;
      last = now;
      if (since >= kBurstGap) gap += (std::min(since, 2 * kMaxAckWait) - gap) / kGapSmoothing;
    }
    Instant last{};
    Duration gap = kFirstGap;
  };

  FrameInterval inbound_;
  FrameInterval outbound_;
};

}  // namespace snaprelay::link
