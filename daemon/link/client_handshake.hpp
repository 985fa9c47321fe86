#pragma once

#include <algorithm>

#include "link/transport/handshake_wire.hpp"
#include "link/transport/noise.hpp"
#include "link/transport/reporter.hpp"
#include "link/types.hpp"

namespace snaprelay::link {

/// Whatever made the server refuse is unlikely to have changed sooner.
inline constexpr std::chrono::seconds kHelloGapAfterRefusal{1};

/// A client's attempt to open a session. It repeats its hello until it is welcomed.
class ClientHandshake {
 public:
  /// Moves the seed on.
  ClientHandshake(const Settings& settings, Seed& seed, ConnectionId previous_id,
                  bool with_second_key = false);

  bool with_second_key() const { return with_second_key_; }
  uint64_t cookie() const { return hello_.cookie; }

  /// A reset's cookie saves a round trip.
  void offer_cookie(uint64_t cookie);
  /// No hello goes before then. A later call replaces an earlier one.
  void hold_until(Instant until) { held_until_ = until; }

  /// True if it wrote a hello.
  bool poll(Instant now, Buffer& packet, Reporter& reporter);
  Instant next_deadline() const { return std::max(send_at_, held_until_); }

  /// False if the reply does not answer the latest hello.
  bool handle_reply(const StatelessReply& reply, Instant now);
  std::optional<Agreement> handle_welcome(Bytes packet) const;

 private:
  Hello hello_;
  Terms offer_;
  bool with_second_key_;
  KeyId key_id_ = 0;
  Buffer body_;
  std::optional<noise::Initiator> initiator_;
  Instant send_at_{};
  Instant held_until_{};
  uint32_t echo_ = 0;
  int tries_ = 0;
  int cookies_ = 0;
};

}  // namespace snaprelay::link
