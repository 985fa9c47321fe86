#include "relay/announcements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "log/log.hpp"

namespace snaprelay::relay {
namespace {

/// RFC 7518 asks for as many bytes as the hash has. Less can be guessed from any one token.
constexpr size_t kShortestSafeSecretBytes = 32;

void announce_route(const Plan& plan) {
  const config::Route& route = *plan.settings;
  log::info("route {}: {} from {} to {}", route.name, name(route.mode), describe_listen(plan),
            fmt::join(describe_upstreams(route), ", "));
  const auto is_short = [](const std::string& key) {
    return key.size() < kShortestSafeSecretBytes;
  };
  if (route.tokens && std::any_of(route.tokens->keys.begin(), route.tokens->keys.end(), is_short)) {
    log::warning("route {}: a matchmaker's secret of under {} bytes can be guessed", route.name,
                 kShortestSafeSecretBytes);
  }
}

std::map<const SharedRouteState*, const config::Route*> routes_of(const std::vector<Plan>& plans) {
  std::map<const SharedRouteState*, const config::Route*> routes;
  for (const Plan& plan : plans) routes[plan.shared.get()] = plan.settings.get();
  return routes;
}

}  // namespace

void announce_changes(const std::vector<Plan>& former, const std::vector<Plan>& plans) {
  const auto present = routes_of(plans);
  for (const Plan& plan : former) {
    if (plan.port_offset == 0 && !present.contains(plan.shared.get())) {
      log::info("route {}: removed", plan.settings->name);
    }
  }
  auto earlier = routes_of(former);
  for (const Plan& plan : plans) {
    if (plan.port_offset != 0) continue;
    const config::Route& route = *plan.settings;
    const config::Route* before = earlier[plan.shared.get()];
    if (before == nullptr || before->name != route.name || before->listen != route.listen ||
        describe_upstreams(*before) != describe_upstreams(route)) {
      announce_route(plan);
    }
    announce_impairment(route, before != nullptr && before->impairment.active());
  }
}

void announce_impairment(const config::Route& route, bool was_active) {
  if (route.impairment.active()) {
    log::warning("route {}: impairment is active: {}", route.name, describe(route.impairment));
  } else if (was_active) {
    log::info("route {}: impairment is off", route.name);
  }
}

std::vector<std::string> describe_upstreams(const config::Route& route) {
  std::vector<std::string> names;
  names.reserve(route.upstreams.size());
  for (const config::HostPort& upstream : route.upstreams) names.push_back(upstream.text());
  if (route.tokens) {
    for (const Cidr& network : route.tokens->upstreams)
      names.push_back(network.text() + " by token");
  }
  return names;
}

std::string describe_listen(const Plan& first_port) {
  const net::Address& first = first_port.listener->address();
  const size_t count = first_port.settings->listen.port_count;
  return first.text() + (count > 1 ? fmt::format("-{}", first.port + count - 1) : "");
}

}  // namespace snaprelay::relay
