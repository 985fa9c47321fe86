#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "base/per_direction.hpp"
#include "link/types.hpp"

namespace snaprelay::session {

struct Datagram {
  /// The way that it travels.
  Direction direction;
  Bytes bytes;
  /// When it, or the datagram that caused it, reached this machine; kNever if none did. A wait for
  /// impairment or dejitter moves this on, so that the rest is processing time.
  Instant arrived_at = kNever;
  /// A link packet. Those of one size to one peer may cross the kernel as one (UDP GSO).
  bool segmentable = false;
  /// An MTU probe, which IP must not fragment.
  bool probe = false;
};

/// Why a session discards a datagram. Its link reports its own reasons to the observer.
enum class DropReason : uint8_t {
  packet_rate,
  work_limit,
  overload,
  impairment,
  delay_queue_full,
  dejitter_queue_full,
  session_closed,
};

enum class End : uint8_t { idle, goodbye };

/// What one call to a session did, and what its owner must now do.
struct Outcome {
  struct Paced {
    Duration delay;
    /// The frame came after its time.
    bool underrun;
  };

  /// To be sent, in this order.
  std::vector<Datagram> datagrams;

  /// The game's own bytes, and the link's.
  PerDirection<uint64_t> payload_bytes{};
  PerDirection<uint64_t> wire_bytes{};
  /// Of a coded session, to count IP and UDP headers by.
  std::vector<std::pair<Direction, size_t>> frame_sizes;
  PerDirection<uint32_t> packets{};
  /// Of a recorded session: the time since the server's previous tick, if one has just begun.
  Duration server_gap{};
  std::vector<DropReason> drops;
  /// Of a forward session. A link reports its own to the observer.
  std::vector<Duration> jitter_samples;
  /// The frames that dejitter scheduled.
  std::vector<Paced> paced;

  /// A link packet has passed its check, so the peer holds the keys of the latest handshake.
  bool authentic = false;
  /// The client has just proved to be a player, and not a server browser's query.
  bool settled = false;
  /// Decode: the server has not answered the handshake for a while.
  bool unanswered = false;
  /// Decode: the server has begun to turn the handshake down. Encode: we turned one down.
  std::optional<link::Refusal> refusal;
  /// The link has found a new limit of its path: `path_mtu` or the sending limit in its statistics.
  bool path_mtu_changed = false;
  bool line_filled = false;
  /// The session is over: call Session::close() and destroy it.
  std::optional<End> end;
};

}  // namespace snaprelay::session
