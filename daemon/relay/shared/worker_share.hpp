#pragma once

#include "base/token_bucket.hpp"
#include "relay/shared/proxy_flows.hpp"
#include "relay/shared/route_log.hpp"

namespace snaprelay::relay {

/// The allowances of one route on one worker, which only that worker touches. All the ports of a
/// range draw on the same ones.
struct WorkerShare {
  /// A key exchange costs as much as dozens of packets, and even a wrong key needs one.
  static constexpr double kKeyExchangesPerSecond = 1000;

  RouteLog log;
  TokenBucket key_exchanges{kKeyExchangesPerSecond, kKeyExchangesPerSecond};
  ProxyFlows proxy_flows;
};

}  // namespace snaprelay::relay
