#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace snaprelay::link {

/// After so long without an ACK, an end sends only pings.
inline constexpr Duration kSilenceLimit = std::chrono::seconds(3);
/// A quiet client keeps its NAT binding open, and learns within a second of a server's restart.
inline constexpr Duration kKeepAliveGap = std::chrono::milliseconds(500);
inline constexpr Duration kClientProbeGap = std::chrono::milliseconds(250);
/// The client's probes bring a link back; the server's only go to a client that may be gone.
inline constexpr Duration kServerProbeGap = std::chrono::seconds(1);

/// Notices that the peer has stopped ACKing, and says when to ping it.
class Liveness {
 public:
  /// Only a client pings a peer that answers.
  explicit Liveness(bool keeps_alive) : keeps_alive_(keeps_alive) {}

  /// A packet went that deserves an ACK.
  void on_ack_requested(Instant now, bool stands_for_ping) {
    waiting_since_ = std::min(waiting_since_, now);
    if (stands_for_ping) last_asked_at_ = now;
    ever_asked_ = true;
  }
  void on_ack() {
    waiting_since_ = kNever;
    silent_ = false;
  }
  void check(Instant now) { silent_ |= silence_deadline() <= now; }

  bool silent() const { return silent_; }
  Instant silence_deadline() const {
    return waiting_since_ == kNever ? kNever : waiting_since_ + kSilenceLimit;
  }
  Instant ping_deadline() const {
    if (!keeps_alive_) return silent_ ? last_asked_at_ + kServerProbeGap : kNever;
    // The first packet shows the server that its welcome arrived.
    if (!ever_asked_) return Instant{};
    return last_asked_at_ + (silent_ ? kClientProbeGap : kKeepAliveGap);
  }
  /// For a packet that goes anyway: an end that only listens still wants to know the round trip.
  bool wants_ping(Instant now) const {
    return silent_ || !ever_asked_ || now - last_asked_at_ >= kKeepAliveGap;
  }

 private:
  bool keeps_alive_;
  /// When the oldest packet that still deserves an ACK was sent.
  Instant waiting_since_ = kNever;
  Instant last_asked_at_{};
  bool ever_asked_ = false;
  bool silent_ = false;
};

}  // namespace snaprelay::link
