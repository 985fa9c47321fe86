#pragma once

#include <functional>

#include "relay/route/listener_socket.hpp"

namespace snaprelay::relay {

/// Impairs what passes between an encode route and addresses that have no session yet.
class HandshakeImpairment final : private net::Timer {
 public:
  using Handler = std::function<void(const Arrival& arrival, Instant now)>;

  /// `handler` gets each arrival that the impairment lets through, at its time.
  HandshakeImpairment(RouteContext& route, Handler handler)
      : route_(route), handler_(std::move(handler)) {}
  HandshakeImpairment(const HandshakeImpairment&) = delete;
  HandshakeImpairment& operator=(const HandshakeImpairment&) = delete;
  ~HandshakeImpairment() { route_.worker().loop.timers().cancel(*this); }

  void receive(const Arrival& arrival, Instant now);
  void send(Bytes packet, const net::Path& path);

 private:
  void on_deadline(Instant now) override;
  void impair(Direction direction, const Arrival& arrival, Instant now);

  RouteContext& route_;
  Handler handler_;
  /// Made when first needed, and again for other settings.
  std::optional<session::Impairer> impairer_;
  impair::Settings configured_;
  impair::Settings at_start_;
  /// One for all strangers, so that none can make the route keep more. Each datagram is behind the
  /// rest of its Arrival.
  session::DelayQueue delayed_;
};

}  // namespace snaprelay::relay
