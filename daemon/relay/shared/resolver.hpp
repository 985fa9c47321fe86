#pragma once

#include <functional>
#include <thread>

#include "relay/shared/plan.hpp"

namespace snaprelay::relay {

/// Looks upstream names up again, on a thread of its own. New sessions get the new addresses. A
/// lookup that fails, or that would make a route loop, leaves the old ones in use. A name that has
/// not resolved since the settings were loaded is tried often.
class Resolver {
 public:
  using Lookup = std::function<std::vector<net::Ip>(const config::HostPort&)>;

  explicit Resolver(Lookup lookup = config::resolve);
  /// Does not wait for a lookup that hangs.
  ~Resolver();

  /// Replaces the routes to look after. Those `waiting` have no address to listen on yet.
  void watch(const std::vector<Plan>& plans, const std::vector<config::Route>& waiting = {});
  /// The waiting routes, once any of them has got its address; else nothing.
  std::vector<config::Route> take_news_of_waiting();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace snaprelay::relay
