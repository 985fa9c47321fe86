#include "metrics/registry.hpp"

#include "base/assert.hpp"

namespace snaprelay::metrics {

std::shared_ptr<RouteMetrics> Registry::attach(std::string_view route, std::string_view mode,
                                               size_t worker) {
  SNAPRELAY_ASSERT(mode == "forward" || mode == "encode" || mode == "decode");
  const std::lock_guard lock(mutex_);
  // Sweeping at every call would make a reload's time grow with the square of its routes.
  if (routes_.size() >= sweep_at_size_) {
    std::erase_if(routes_, [](const auto& entry) {
      return std::all_of(entry.second.begin(), entry.second.end(),
                         [](const auto& block) { return block.second.expired(); });
    });
    sweep_at_size_ = 2 * routes_.size() + 1;
  }
  std::weak_ptr<RouteMetrics>& slot = routes_[RouteKey(route, mode)][worker];
  std::shared_ptr<RouteMetrics> block = slot.lock();
  if (!block) {
    slot = block = std::make_shared<RouteMetrics>(mode == "decode" ? Direction::to_server
                                                                   : Direction::to_client);
  }
  return block;
}

std::vector<RouteBlocks> Registry::routes() const {
  const std::lock_guard lock(mutex_);
  std::vector<RouteBlocks> routes;
  for (const auto& [key, blocks] : routes_) {
    RouteBlocks route{key.first, key.second, {}};
    for (const auto& entry : blocks) {
      if (auto block = entry.second.lock()) route.workers.push_back(std::move(block));
    }
    if (!route.workers.empty()) routes.push_back(std::move(route));
  }
  return routes;
}

int64_t Registry::sessions() const {
  int64_t sessions = 0;
  for (const RouteBlocks& route : routes()) {
    for (const auto& block : route.workers) sessions += block->sessions.value();
  }
  return sessions;
}

}  // namespace snaprelay::metrics
