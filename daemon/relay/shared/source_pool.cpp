#include "relay/shared/source_pool.hpp"

#include "base/hash.hpp"

namespace snaprelay::relay {
namespace {

net::Ip nth_address(const Cidr& range, uint64_t index) {
  net::Ip ip = range.network;
  for (size_t i = 0; i < sizeof index; ++i) ip.bytes[15 - i] |= index >> (8 * i);
  return ip;
}

}  // namespace

SourcePool::Lease::~Lease() {
  if (pool_ == nullptr) return;
  const std::lock_guard lock(pool_->mutex_);
  if (--holding_->second.sessions > 0) return;
  const auto holders = pool_->holders_.find(holding_->second.source);
  if (--holders->second == 0) pool_->holders_.erase(holders);
  pool_->holdings_.erase(holding_);
}

std::optional<net::Ip> SourcePool::Lease::source() const {
  return pool_ == nullptr ? std::nullopt : std::optional(holding_->second.source);
}

SourcePool::Lease SourcePool::lease(const Cidr& range, const net::Ip& client,
                                    const std::optional<net::Ip>& former) {
  const std::lock_guard lock(mutex_);
  const auto [holding, is_new] = holdings_.try_emplace({client, range.network, range.prefix_bits});
  if (is_new) {
    holding->second.source = former && range.contains(*former) ? *former : pick(range, client);
    ++holders_[holding->second.source];
  }
  ++holding->second.sessions;
  return {this, holding};
}

net::Ip SourcePool::pick(const Cidr& range, const net::Ip& client) const {
  uint64_t first = 0;
  uint64_t count = uint64_t{1} << std::min(range.host_bits(), 63);
  if (count > 2) {
    // The first and last may be a network's own and broadcast addresses, and many servers trust
    // whoever comes from 127.0.0.1.
    first = nth_address(range, 1) == net::to_ip(in_addr{htonl(INADDR_LOOPBACK)}) ? 2 : 1;
    count -= first + 1;
  }
  const uint64_t home = hash_bytes(client.bytes) % count;
  for (uint64_t step = 0; step < count; ++step) {
    const net::Ip source = nth_address(range, first + (home + step) % count);
    if (!holders_.contains(source)) return source;
  }
  return nth_address(range, first + home);
}

}  // namespace snaprelay::relay
