#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "address/ip.hpp"
#include "metrics/route_metrics.hpp"

namespace snaprelay::relay {

/// Which of a route's game servers have failed under their players. The players soon give up, so a
/// failure is remembered until the server answers. Any thread may call it.
class ServerWatch {
 public:
  using Failure = metrics::ServerFailure;

  /// A failure needs this long without a datagram to any session: the other players' seconds must
  /// have ended, since the server may have dropped just this one.
  static constexpr Duration kConfirmAfter = std::chrono::seconds(2);
  /// After the last player has given up: time to page someone, but no page for ever about a server
  /// that is not meant to return.
  static constexpr Duration kRememberFor = std::chrono::minutes(15);
  /// Tokens can name any number of servers.
  static constexpr size_t kMaxFailures = 64;

  struct State {
    std::vector<metrics::FailedUpstream> failed;
    /// Since the last call, by any worker.
    std::vector<metrics::FailedUpstream> newly_failed;
  };

  /// A player is sending to the server in vain.
  void report_failure(const Address& server, Failure failure, Instant now);
  /// True if that ends a failure.
  bool report_answer(const Address& server);
  State poll(Instant now);

 private:
  struct Trouble {
    Failure failure;
    Instant since;
    Instant reported_at;
    bool announced = false;
  };

  std::mutex mutex_;
  std::map<Address, Trouble> troubles_;
};

}  // namespace snaprelay::relay
