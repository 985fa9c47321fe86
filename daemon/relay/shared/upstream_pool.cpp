#include "relay/shared/upstream_pool.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/hash.hpp"

namespace snaprelay::relay {

void UpstreamPool::set(const config::Route& route) {
  const std::lock_guard lock(mutex_);
  source_range_ = route.upstream_source;
  std::vector<Upstream> next;
  next.reserve(route.upstreams.size());
  for (const config::HostPort& name : route.upstreams) next.push_back({name, candidates_for(name)});
  upstreams_ = std::move(next);
}

bool UpstreamPool::refresh(const config::HostPort& upstream) {
  const std::lock_guard lock(mutex_);
  const std::vector<Candidate> next = candidates_for(upstream);
  const auto same_address = [](const Candidate& one, const Candidate& other) {
    return one.address == other.address;
  };
  bool changed = false;
  for (Upstream& known : upstreams_) {
    if (known.name != upstream || next.empty() ||
        std::is_permutation(next.begin(), next.end(), known.candidates.begin(),
                            known.candidates.end(), same_address)) {
      continue;
    }
    known.candidates = next;
    changed = true;
  }
  return changed;
}

std::vector<UpstreamPool::Candidate> UpstreamPool::candidates_for(
    const config::HostPort& upstream) const {
  std::vector<Candidate> candidates;
  for (const net::Ip& ip : upstream.ips) {
    if (source_range_ && source_range_->network.is_v4() != ip.is_v4()) continue;
    Candidate candidate{{ip, upstream.port}};
    candidate.fallback = !candidates.empty() && candidates[0].address.ip.is_v4() != ip.is_v4();
    if (const Candidate* known = find(candidate.address))
      candidate.avoid_until = known->avoid_until;
    candidates.push_back(candidate);
  }
  return candidates;
}

net::Address UpstreamPool::choose(const net::Address& client, Instant now) const {
  const std::lock_guard lock(mutex_);
  const uint64_t seed = hash_bytes(client.bytes());
  net::Address best;
  std::tuple<bool, bool, uint64_t> best_rank{};
  for (const Upstream& upstream : upstreams_) {
    for (const Candidate& candidate : upstream.candidates) {
      const std::tuple rank(candidate.avoid_until <= now, !candidate.fallback,
                            hash_bytes(candidate.address.bytes(), seed));
      if (rank < best_rank) continue;
      best_rank = rank;
      best = candidate.address;
    }
  }
  return best;
}

bool UpstreamPool::lists(const net::Address& address) const {
  const std::lock_guard lock(mutex_);
  return find(address) != nullptr;
}

bool UpstreamPool::avoids(const net::Address& address, Instant now) const {
  const std::lock_guard lock(mutex_);
  const Candidate* candidate = find(address);
  return candidate != nullptr && candidate->avoid_until > now;
}

bool UpstreamPool::report_refusal(const net::Address& address, Instant now) {
  return set_avoid_until(address, now + kAvoidFor) <= now;
}

bool UpstreamPool::report_answer(const net::Address& address) {
  return set_avoid_until(address, {}) != Instant{} && lists(address);
}

Instant UpstreamPool::set_avoid_until(const net::Address& address, Instant until) {
  const std::lock_guard lock(mutex_);
  Instant earlier = kNever;
  for (Upstream& upstream : upstreams_) {
    for (Candidate& candidate : upstream.candidates) {
      if (candidate.address == address) earlier = std::exchange(candidate.avoid_until, until);
    }
  }
  return earlier;
}

std::vector<metrics::UpstreamHealth> UpstreamPool::health(Instant now) const {
  const std::lock_guard lock(mutex_);
  const auto usable = [now](const Candidate& candidate) { return candidate.avoid_until <= now; };
  std::vector<metrics::UpstreamHealth> health;
  health.reserve(upstreams_.size());
  for (const Upstream& upstream : upstreams_) {
    health.push_back({upstream.name.text(),
                      std::any_of(upstream.candidates.begin(), upstream.candidates.end(), usable)});
  }
  return health;
}

const UpstreamPool::Candidate* UpstreamPool::find(const net::Address& address) const {
  for (const Upstream& upstream : upstreams_) {
    for (const Candidate& candidate : upstream.candidates) {
      if (candidate.address == address) return &candidate;
    }
  }
  return nullptr;
}

}  // namespace snaprelay::relay
