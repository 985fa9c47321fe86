#pragma once

#include "playout/dejitter.hpp"
#include "relay/session/coded_session.hpp"

namespace snaprelay::relay {

/// The connecting end of a link, on behalf of an unmodified game client.
class DecodeSession final : public CodedSession {
 public:
  DecodeSession(Route& route, Opening opening, link::Endpoint link, Instant now);

  void reconfigure(const config::Route& before, Instant now) override;
  SessionInfo info(Instant now) const override;

 private:
  void handle_packet(Bytes packet, Instant now) override;
  void advance(Instant now) override;
  void pace(const link::Frame& frame, Instant now);
  void set_dejitter();
  void report_refusal(Instant now);

  std::unique_ptr<playout::Dejitter> dejitter_;
  uint32_t generation_ = 0;
  std::optional<link::Refusal> refusal_;
};

}  // namespace snaprelay::relay
