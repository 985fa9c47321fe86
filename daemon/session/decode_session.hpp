#pragma once

#include "playout/dejitter.hpp"
#include "session/coded_session.hpp"

namespace snaprelay::session {

/// The connecting end of a link, on behalf of an unmodified game client.
class DecodeSession final : public CodedSession {
 public:
  /// How long a handshake may take before Outcome::unanswered: several round trips on any line.
  static constexpr Duration kHandshakePatience = std::chrono::seconds(2);

  /// Goes on with the link in `saved_link`, from State, if that is sound. Otherwise it connects.
  DecodeSession(const Context& context, const link::Seed& seed, Instant now, Bytes saved_link = {});

  void reconfigure(const Settings& before) override;
  Report report(Instant now) const override;

 private:
  void handle_packet(const Datagram& packet, Instant now) override;
  void deliver(const link::Frame& frame, Datagram datagram, Instant now) override;
  void advance(Instant now) override;
  void set_dejitter();

  std::unique_ptr<playout::Dejitter> dejitter_;
  uint32_t generation_ = 0;
  std::optional<link::Refusal> refusal_;
};

}  // namespace snaprelay::session
