#pragma once

#include "base/token_bucket.hpp"
#include "link/end.hpp"

namespace snaprelay::link {

/// The accepting end. It answers the hellos of one client.
class ServerEnd final : public End {
 public:
  ServerEnd(const Settings& settings, Workspace& workspace, Observer& observer,
            const SavedEnd& saved);

  std::optional<Refusal> accept(Acceptor& acceptor, Bytes packet, Instant now);

  void send_frame(Bytes frame, Instant sent_at, Instant now) override;
  Received handle_session_packet(Bytes packet, Instant arrived_at, Instant now) override;
  void handle_handshake_packet(Bytes packet, Instant now) override;
  bool poll(Instant now) override;
  Instant next_deadline() const override;
  void update(const Settings& settings) override;
  bool is_authentic(Bytes packet) const override {
    return open(packet) || (candidate_ && candidate_->open(packet));
  }
  SavedEnd save() const override;
  size_t memory_bytes() const override;

 private:
  /// Bounds the key exchanges that one client can ask for; an honest one needs one per restart.
  static constexpr double kHandshakesPerSecond = 4;
  static constexpr double kHandshakesAtOnce = 8;

  struct Answer {
    uint64_t nonce = 0;
    Buffer welcome;
  };

  ConnectionId id_;
  /// A newer handshake's session. It may be a stale repeat, so it waits for the client to use it.
  std::unique_ptr<Connection> candidate_;
  Answer current_answer_;
  Answer candidate_answer_;
  const Answer* owed_answer_ = nullptr;
  TokenBucket handshakes_{kHandshakesPerSecond, kHandshakesAtOnce};
};

}  // namespace snaprelay::link
