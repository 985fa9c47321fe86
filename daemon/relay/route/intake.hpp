#pragma once

#include <functional>

#include "relay/route/listener_socket.hpp"
#include "relay/route/player.hpp"

namespace snaprelay::relay {

/// Decides whether a newcomer gets in, and sets aside what its session needs: a place within the
/// route's limits, a source address and a socket. It counts and logs each refusal.
class Intake {
 public:
  /// `close_evicted` closes this worker's sessions that have lost their place.
  Intake(RouteContext& route, std::function<void(Instant now)> close_evicted)
      : route_(route), close_evicted_(std::move(close_evicted)) {}

  /// By `allow` and `deny`.
  bool admits(const net::Path& path, Instant now);
  /// Whether a drain or a kick keeps this newcomer out, and what to tell them if so.
  std::optional<link::Refusal> bars(const net::Path& path, Instant now);
  /// It may evict a session that has not settled. With `tokens`, it opens no socket yet.
  std::optional<Opening> reserve(const Arrival& arrival, Instant now);
  /// For a session from before a restart, whatever the limits.
  Opening reclaim(const SavedSession& saved, net::Descriptor socket);

 private:
  net::Dialled dial_again(const net::Dialled& failed, const Admission::Slot& slot,
                          const net::Address& client, net::Address& upstream,
                          const SourcePool::Lease& source, Instant now);
  void evict_from(size_t worker, Instant now);

  RouteContext& route_;
  std::function<void(Instant now)> close_evicted_;
};

}  // namespace snaprelay::relay
