#pragma once

#include "relay/route/route_context.hpp"

namespace snaprelay::relay {

/// Says in the log and in a gauge when a worker begins to leave out a route's datagrams, and when
/// it has stopped.
class OverloadNotice {
 public:
  explicit OverloadNotice(RouteContext& route) : route_(route) { attach(); }
  OverloadNotice(const OverloadNotice&) = delete;
  OverloadNotice& operator=(const OverloadNotice&) = delete;
  ~OverloadNotice() { detach(); }

  /// A few times a second.
  void update(Instant now);
  /// Before and after the route's metrics may change.
  void detach() { route_.metrics().overloaded.set(0); }
  void attach();

 private:
  uint64_t count_shed() const;

  RouteContext& route_;
  /// The metric's value at the last update.
  uint64_t seen_ = 0;
  /// Of the overload that is going on.
  uint64_t shed_ = 0;
  Instant began_at_{};
  Instant last_shed_at_{};
};

}  // namespace snaprelay::relay
