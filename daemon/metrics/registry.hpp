#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "metrics/route_metrics.hpp"

namespace snaprelay::metrics {

/// What the main thread reports about the whole service.
struct ServiceMetrics {
  Gauge workers;
  Gauge draining;
  Gauge last_reload_successful;
  Gauge last_reload_success_timestamp_seconds;
  Counter reloads;
  Counter reload_failures;
  Counter log_lines_dropped;
  Counter sessions_restored;
};

/// One route's blocks, at one moment.
struct RouteBlocks {
  std::string name;
  std::string mode;
  std::vector<std::shared_ptr<const RouteMetrics>> workers;
};

/// Hands each worker its blocks and merges them for a scrape. Any thread may call it.
class Registry {
 public:
  /// The block of one worker for one route; `mode` is "forward", "encode" or "decode". The same
  /// arguments give the same block while someone holds it, and a route's series end when nobody
  /// does.
  std::shared_ptr<RouteMetrics> attach(std::string_view route, std::string_view mode,
                                       size_t worker);

  std::vector<RouteBlocks> routes() const;
  /// Open sessions on all routes.
  int64_t sessions() const;
  /// Everything, in Prometheus's text format.
  std::string render() const;

  ServiceMetrics service;

 private:
  using RouteKey = std::pair<std::string, std::string>;

  mutable std::mutex mutex_;
  std::map<RouteKey, std::map<size_t, std::weak_ptr<RouteMetrics>>> routes_;
  size_t sweep_at_size_ = 0;
};

}  // namespace snaprelay::metrics
