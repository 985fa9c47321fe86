#pragma once

#include "metrics/route_metrics.hpp"
#include "relay/session/session.hpp"

namespace snaprelay::relay {

/// Passes datagrams on as they are.
class ForwardSession final : public Session {
 public:
  using Session::Session;

  SessionInfo info(Instant now) const override;

 private:
  struct Totals {
    uint64_t frames = 0;
    uint64_t bytes = 0;
  };

  void handle(Direction direction, Bytes datagram, Instant now) override;
  void measure_jitter(Instant now);

  metrics::PerDirection<Totals> totals_;
  Instant arrived_at_{};
  Duration gap_{};
  Duration jitter_{};
};

}  // namespace snaprelay::relay
