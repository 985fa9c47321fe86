#pragma once

#include "session/session.hpp"

namespace snaprelay::session {

/// Passes datagrams on as they are.
class ForwardSession final : public Session {
 public:
  ForwardSession(const Context& context, Instant now)
      : Session(context, Direction::to_server, now) {}

  Report report(Instant now) const override;

 private:
  struct Totals {
    uint64_t frames = 0;
    uint64_t bytes = 0;
  };

  void handle(const Datagram& datagram, Instant now) override;
  void measure_jitter(Instant arrived_at);

  PerDirection<Totals> totals_;
  Instant arrived_at_{};
  Duration gap_{};
  Duration jitter_{};
};

}  // namespace snaprelay::session
