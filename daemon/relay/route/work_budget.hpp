#pragma once

#include "base/token_bucket.hpp"

namespace snaprelay::relay {

/// The share of a worker's time that one client's datagrams may take. All clients queue on one
/// socket, so the only way to get past a costly one is to discard what it sends.
class WorkBudget {
 public:
  bool allows(Instant now) { return seconds_.available(now) >= kMostChargedSeconds; }

  void charge(Duration spent, Instant now) {
    seconds_.take(now, std::min(to_seconds(spent), kMostChargedSeconds));
  }

 private:
  static constexpr double kShare = 0.25;
  static constexpr double kBurstSeconds = 0.25;
  /// Anything longer means that the thread was not running, which is not the client's doing.
  static constexpr double kMostChargedSeconds = 0.05;

  TokenBucket seconds_{kShare, kBurstSeconds};
};

}  // namespace snaprelay::relay
