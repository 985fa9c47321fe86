#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/time.hpp"

// What an end reports about itself.
namespace snaprelay::link {

enum class DropReason : uint8_t {
  malformed,
  bad_check,
  duplicate,
  late,
  no_reference,
  bad_frame,
  decode_limit,
  incomplete,
  handshake_queue,
  peer_silent,
  oversize,
  unknown_session,
  bad_handshake,
  congestion,
};
/// Metric label values, in the enum's order.
inline constexpr std::array<std::string_view, 14> kDropReasonNames = {
    "malformed",       "bad_check",   "duplicate",    "late",
    "no_reference",    "bad_frame",   "decode_limit", "incomplete",
    "handshake_queue", "peer_silent", "oversize",     "unknown_session",
    "bad_handshake",   "congestion"};

enum class ResendReason : uint8_t { tail, fragment, full_state, handshake };
inline constexpr std::array<std::string_view, 4> kResendReasonNames = {"tail", "fragment",
                                                                       "full_state", "handshake"};

/// Told what an end measures, as it happens. Many ends may share one.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void on_rtt(Duration /*rtt*/) {}
  /// The change in transit time from one packet to the next.
  virtual void on_jitter(Duration /*change*/) {}
  /// The age is 0 for a frame that has no reference.
  virtual void on_frame_sent(uint32_t /*reference_age_frames*/) {}
  virtual void on_frame_lost() {}
  /// An ACK showed that the network lost some of a frame that we sent, and the peer rebuilt it.
  virtual void on_frame_repaired() {}
  /// This end rebuilt a frame of the peer's.
  virtual void on_frame_rebuilt() {}
  virtual void on_repair_sent(size_t /*bytes*/) {}
  virtual void on_repair_received(size_t /*bytes*/) {}
  virtual void on_schema_miss() {}
  virtual void on_resend(ResendReason /*reason*/) {}
  virtual void on_drop(DropReason /*reason*/) {}
};

/// One end's own totals and latest estimates.
struct Stats {
  /// The agreed protocol version; 0 before the first handshake.
  uint8_t version = 0;
  Duration rtt{};
  Duration jitter{};
  uint32_t reference_age_frames = 0;
  uint64_t frames_sent = 0;
  uint64_t frames_lost = 0;
  uint64_t frames_received = 0;
  /// The peer's packets: those that arrived, and the gaps in their numbers.
  uint64_t packets_received = 0;
  uint64_t packets_missing = 0;
  /// This end's packets: those whose fate an ACK has told, and the lost. MTU probes are in neither.
  uint64_t packets_judged = 0;
  uint64_t packets_lost = 0;
  /// Sums of all the samples, for a mean over any stretch. A change is from one round trip to the
  /// next.
  uint64_t rtt_samples = 0;
  Duration rtt_sum{};
  Duration rtt_change_sum{};
  uint64_t jitter_samples = 0;
  Duration jitter_sum{};
  uint64_t payload_bytes_sent = 0;
  uint64_t payload_bytes_received = 0;
  uint64_t wire_bytes_sent = 0;
  uint64_t wire_bytes_received = 0;
  /// Whether this end sends repair now.
  bool repairing = false;
  /// Frames that the network lost in part or whole, and that repair made good: ours and the peer's.
  uint64_t frames_repaired = 0;
  uint64_t frames_rebuilt = 0;
  /// The rows' share of the wire bytes.
  uint64_t repair_bytes_sent = 0;
  uint64_t repair_bytes_received = 0;
  uint64_t drops = 0;
  /// The frames among the drops that were left out for a full line.
  uint64_t congestion_drops = 0;
  /// What the line was found to carry, with UDP and IP headers; 0 while the frames fit it.
  uint64_t send_limit_bytes_per_second = 0;
  /// The largest packet that this end sends.
  size_t mtu = 0;
  /// The largest that probes found to pass, if that is less than the ends allow; else 0.
  size_t path_mtu = 0;
  std::array<uint64_t, kResendReasonNames.size()> resends{};
};

}  // namespace snaprelay::link
