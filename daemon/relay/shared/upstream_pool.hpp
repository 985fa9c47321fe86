#pragma once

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

  /// Keeps what is known about the addresses that stay.
  void set(const config::Route& route);
  /// Takes a name's new addresses. False if that changes nothing or would leave the name none.
  bool refresh(const config::HostPort& upstream);

  /// By rendezvous hashing: adding or removing an upstream moves only its own share of clients,
  /// and relays with the same list agree. One that refuses is chosen only if all do.
  net::Address choose(const net::Address& client, Instant now) const;
  bool lists(const net::Address& address) const;
  bool avoids(const net::Address& address, Instant now) const;

  /// These return whether that is news.
  bool report_refusal(const net::Address& address, Instant now);
  bool report_answer(const net::Address& address);

  std::vector<metrics::UpstreamHealth> health(Instant now) const;

 private:
  struct Candidate {
    net::Address address;
    /// A name's IPv6 address when it has an IPv4 one too. Most game servers listen on that alone.
    bool fallback = false;
    Instant avoid_until{};
  };
  struct Upstream {
    config::HostPort name;
    std::vector<Candidate> candidates;
  };

  std::vector<Candidate> candidates_for(const config::HostPort& upstream) const;
  const Candidate* find(const net::Address& address) const;
  /// Returns the earlier value.
  Instant set_avoid_until(const net::Address& address, Instant until);

  mutable std::mutex mutex_;
  std::vector<Upstream> upstreams_;
  std::optional<config::Cidr> source_range_;
};

}  // namespace snaprelay::relay
