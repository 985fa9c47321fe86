#include "relay/shared/upstream_pool.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/hash.hpp"
#include "relay/shared/admission.hpp"

namespace snaprelay::relay {
namespace {

/// Servers that tokens name come and go without end, so old refusals are forgotten.
constexpr Duration kRefusalMemory = std::chrono::minutes(10);

}  // namespace

void UpstreamPool::set(const config::Route& route) {
  const std::lock_guard lock(mutex_);
  source_range_ = route.upstream_source;
  balance_by_ = route.balance_by;
  std::vector<config::HostPort> next = route.upstreams;
  for (config::HostPort& upstream : next) {
    for (const config::HostPort& earlier : upstreams_) {
      if (upstream.ips.empty() && earlier.host == upstream.host) upstream.ips = earlier.ips;
    }
    upstream.ips = usable_ips(upstream);
  }
  upstreams_ = std::move(next);
}

bool UpstreamPool::refresh(const config::HostPort& upstream) {
  const std::lock_guard lock(mutex_);
  const std::vector<net::Ip> next = usable_ips(upstream);
  const auto known = std::find(upstreams_.begin(), upstreams_.end(), upstream);
  if (known == upstreams_.end() || next.empty() || next == known->ips) return false;
  known->ips = next;
  return true;
}

std::vector<net::Ip> UpstreamPool::usable_ips(const config::HostPort& upstream) const {
  std::vector<net::Ip> ips = upstream.ips;
  if (source_range_) {
    std::erase_if(ips,
                  [&](const net::Ip& ip) { return source_range_->network.is_v4() != ip.is_v4(); });
  }
  return ips;
}

net::Address UpstreamPool::choose(const net::Address& client, Instant now,
                                  size_t port_offset) const {
  const std::lock_guard lock(mutex_);
  const net::Address who = balance_by_ == config::BalanceBy::address
                               ? net::Address{subscriber_network(client.ip)}
                               : client;
  const uint64_t seed = hash_bytes(who.bytes());
  net::Address best;
  std::tuple<bool, bool, uint64_t> best_rank{};
  for (const config::HostPort& upstream : upstreams_) {
    for (const net::Ip& ip : upstream.ips) {
      const net::Address address{ip, upstream.port_at(port_offset)};
      // A name's IPv6 address is second to its IPv4 one, on which most game servers listen alone.
      const bool preferred = ip.is_v4() == upstream.ips.front().is_v4();
      const std::tuple rank(!is_avoided(address, now), preferred,
                            hash_bytes(address.bytes(), seed));
      if (rank < best_rank) continue;
      best_rank = rank;
      best = address;
    }
  }
  return best;
}

bool UpstreamPool::is_avoided(const net::Address& address, Instant now) const {
  const auto found = avoid_until_.find(address);
  return found != avoid_until_.end() && found->second > now;
}

bool UpstreamPool::report_refusal(const net::Address& address, Instant now) {
  const std::lock_guard lock(mutex_);
  if (now >= next_sweep_) {
    next_sweep_ = now + kRefusalMemory;
    std::erase_if(avoid_until_,
                  [&](const auto& entry) { return entry.second + kRefusalMemory < now; });
  }
  return std::exchange(avoid_until_[address], now + kAvoidFor) <= now;
}

bool UpstreamPool::report_answer(const net::Address& address) {
  const std::lock_guard lock(mutex_);
  return avoid_until_.erase(address) > 0;
}

bool UpstreamPool::is_up(const config::HostPort& upstream, Instant now) const {
  for (const net::Ip& ip : upstream.ips) {
    for (size_t offset = 0; offset < upstream.port_count; ++offset) {
      if (!is_avoided({ip, upstream.port_at(offset)}, now)) return true;
    }
  }
  return false;
}

std::vector<metrics::UpstreamHealth> UpstreamPool::health(Instant now) const {
  const std::lock_guard lock(mutex_);
  std::vector<metrics::UpstreamHealth> health;
  health.reserve(upstreams_.size());
  for (const config::HostPort& upstream : upstreams_) {
    health.push_back({upstream.text(), is_up(upstream, now)});
  }
  return health;
}

std::vector<net::Address> UpstreamPool::refusing(Instant now) const {
  const std::lock_guard lock(mutex_);
  std::vector<net::Address> addresses;
  for (const auto& [address, until] : avoid_until_) {
    if (until > now) addresses.push_back(address);
  }
  return addresses;
}

std::vector<std::string> UpstreamPool::unresolved() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  for (const config::HostPort& upstream : upstreams_) {
    if (upstream.ips.empty()) names.push_back(upstream.host);
  }
  return names;
}

}  // namespace snaprelay::relay
