#include "relay/shared/proxy_flows.hpp"

namespace snaprelay::relay {
namespace {

net::Path flow_key(const net::Path& path, uint32_t listen_port) {
  return {path.remote, path.local, {{}, listen_port}};
}

}  // namespace

void ProxyFlows::remember(const net::Path& path, uint32_t listen_port, const net::Origin& origin,
                          Instant now) {
  const net::Path key = flow_key(path, listen_port);
  if (Flow* flow = touch(key, now)) {
    flow->origin = origin;
    return;
  }
  by_key_[key] = flows_.insert(flows_.end(), {key, origin, now});
  while (flows_.size() > capacity_) forget_quietest();
}

const net::Origin* ProxyFlows::recall(const net::Path& path, uint32_t listen_port, Instant now) {
  const Flow* flow = touch(flow_key(path, listen_port), now);
  return flow != nullptr ? &flow->origin : nullptr;
}

ProxyFlows::Flow* ProxyFlows::touch(const net::Path& key, Instant now) {
  while (!flows_.empty() && now - flows_.front().used_at > timeout_) forget_quietest();
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  flows_.splice(flows_.end(), flows_, found->second);
  found->second->used_at = now;
  return &*found->second;
}

void ProxyFlows::forget_quietest() {
  by_key_.erase(flows_.front().key);
  flows_.pop_front();
}

}  // namespace snaprelay::relay
