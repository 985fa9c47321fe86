#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "base/time.hpp"
#include "codec/format/profile.hpp"

namespace snaprelay::link {

using Key = std::array<uint8_t, 32>;
/// Fresh bytes from the system's random source. Never use one twice.
using Seed = std::array<uint8_t, 32>;

/// Names a session on its route. 0 means none.
using ConnectionId = uint16_t;
/// Where every packet towards the server has its id, little-endian, so the kernel can steer by it.
inline constexpr size_t kConnectionIdOffset = 1;

inline constexpr size_t kMinMtu = 256;

enum class Late : uint8_t { deliver, drop };

struct Settings {
  /// At least kMinMtu. The ends use the smaller of their two.
  size_t mtu = 1200;
  /// Applies to the frames that this end receives; a server's `drop` also applies to its clients'.
  Late late = Late::deliver;
  bool tail_resend = true;
  /// Per direction. The ends use the smaller of their two.
  size_t reference_limit_bytes = 2 << 20;
  size_t fragment_limit_bytes = 512 << 10;
  /// Frame bytes that the peer may make this end decode; a second's worth may come at once.
  size_t decode_bytes_per_second = 32 << 20;
  /// Server: what to offer the client. May be null.
  std::shared_ptr<const codec::Profile> profile;
  /// Client: the server's public key, which makes the link encrypted.
  std::optional<Key> server_key;
};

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
};
/// Metric label values, in the enum's order.
inline constexpr std::array<std::string_view, 13> kDropReasonNames = {
    "malformed",       "bad_check",   "duplicate",    "late",
    "no_reference",    "bad_frame",   "decode_limit", "incomplete",
    "handshake_queue", "peer_silent", "oversize",     "unknown_session",
    "bad_handshake"};

enum class ResendReason : uint8_t { tail, fragment, full_state, handshake };
inline constexpr std::array<std::string_view, 4> kResendReasonNames = {"tail", "fragment",
                                                                       "full_state", "handshake"};

/// Why a server turned a handshake down.
enum class Refusal : uint8_t { version = 1, key_required, no_key, wrong_key, full, draining };
/// A sentence for a log or an error message.
std::string_view describe(Refusal refusal);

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
  virtual void on_schema_miss() {}
  virtual void on_resend(ResendReason /*reason*/) {}
  virtual void on_drop(DropReason /*reason*/) {}
};

/// One end's own totals and latest estimates.
struct Stats {
  Duration rtt{};
  Duration jitter{};
  uint32_t reference_age_frames = 0;
  uint64_t frames_sent = 0;
  uint64_t frames_lost = 0;
  uint64_t frames_received = 0;
  /// The peer's packets: those that arrived, and the gaps in their numbers.
  uint64_t packets_received = 0;
  uint64_t packets_missing = 0;
  uint64_t payload_bytes_sent = 0;
  uint64_t payload_bytes_received = 0;
  uint64_t wire_bytes_sent = 0;
  uint64_t wire_bytes_received = 0;
  uint64_t drops = 0;
  std::array<uint64_t, kResendReasonNames.size()> resends{};
};

struct Frame {
  Bytes bytes;
  /// When the peer's game sent it, on the peer's clock: only differences mean anything, and only
  /// within one Endpoint::generation(). Good to 125 us towards the client.
  Duration sent_at{};
  /// Grows in the order of sending, within one generation.
  uint64_t number = 0;
  uint8_t lane = 0;
  /// A newer frame of its lane came first.
  bool late = false;
};

struct Received {
  /// The packet passed its check and was not seen before.
  bool authentic = false;
  /// It was also the newest so far.
  bool newest = false;
  std::optional<Frame> frame;
  /// The cookie with which the client vouches for a new address; see Acceptor::screen_move().
  std::optional<uint64_t> address_proof;
};

}  // namespace snaprelay::link
