#pragma once

#include <functional>
#include <thread>

#include "relay/shared/plan.hpp"

namespace snaprelay::relay {

/// Looks upstream names up again, on a thread of its own. New sessions get the new addresses. A
/// lookup that fails, or that would make a route loop, leaves the old ones in use.
class Resolver {
 public:
  using Lookup = std::function<std::vector<net::Ip>(const config::HostPort&)>;

  explicit Resolver(Lookup lookup = config::resolve);
  /// Does not wait for a lookup that hangs.
  ~Resolver();

  /// Replaces the routes to look after.
  void watch(const std::vector<Plan>& plans);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace snaprelay::relay
