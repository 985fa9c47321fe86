#pragma once

#include <map>
#include <mutex>

#include "config/settings.hpp"
#include "metrics/route_metrics.hpp"
#include "net/address.hpp"

namespace snaprelay::relay {

/// One route's upstreams and which of them refuse. Any thread may call it.
class UpstreamPool {
 public:
  /// How long after its last refusal an upstream is tried again.
  static constexpr Duration kAvoidFor = std::chrono::seconds(10);

  /// Keeps what is known about the addresses that stay, and a name's earlier addresses if it has
  /// none now.
  void set(const config::Route& route);
  /// Takes a name's new addresses. False if that changes nothing or would leave the name none.
  bool refresh(const config::HostPort& upstream);

  /// By rendezvous hashing: adding or removing an upstream moves only its own share of clients,
  /// and relays with the same list agree. One that refuses is chosen only if all do. The port is 0
  /// if none has an address. `port_offset` is the listener's place in the route's range.
  net::Address choose(const net::Address& client, Instant now, size_t port_offset = 0) const;

  /// These return whether that is news. The address need not be listed: a token may have named it.
  bool report_refusal(const net::Address& address, Instant now);
  bool report_answer(const net::Address& address);

  /// A range is down only while all its ports are, since matches come and go on them.
  std::vector<metrics::UpstreamHealth> health(Instant now) const;
  std::vector<net::Address> refusing(Instant now) const;
  /// The names that have no address.
  std::vector<std::string> unresolved() const;

 private:
  std::vector<net::Ip> usable_ips(const config::HostPort& upstream) const;
  bool is_avoided(const net::Address& address, Instant now) const;
  bool is_up(const config::HostPort& upstream, Instant now) const;

  mutable std::mutex mutex_;
  std::vector<config::HostPort> upstreams_;
  std::map<net::Address, Instant> avoid_until_;
  Instant next_sweep_{};
  std::optional<Cidr> source_range_;
  config::BalanceBy balance_by_{};
};

}  // namespace snaprelay::relay
