#include <ifaddrs.h>

#include <algorithm>
#include <set>

#include "address/socket_address.hpp"
#include "config/sections.hpp"

namespace snaprelay::config {
namespace {

class LocalAddresses {
 public:
  LocalAddresses() {
    ifaddrs* first = nullptr;
    // A sandbox may forbid the question; loopback is then all that we know.
    known_ = getifaddrs(&first) == 0;
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
      const sockaddr* address = entry->ifa_addr;
      if (address != nullptr && (address->sa_family == AF_INET || address->sa_family == AF_INET6)) {
        ips_.insert(to_ip(*address));
      }
    }
    if (known_) freeifaddrs(first);
  }

  bool surely_has(const Ip& ip) const {
    return ip.is_loopback() || ip.is_wildcard() || ips_.contains(ip);
  }
  bool surely_lacks(const Ip& ip) const { return known_ && !surely_has(ip); }

 private:
  std::set<Ip> ips_;
  bool known_ = false;
};

void check_source(const Route& route, const LocalAddresses& local) {
  if (!route.upstream_source) return;
  const Ip& network = route.upstream_source->network;
  const std::string source = "upstream_source " + route.upstream_source->text();
  for (const HostPort& upstream : route.upstreams) {
    if (upstream.ips.empty()) continue;
    const auto target = std::find_if(upstream.ips.begin(), upstream.ips.end(),
                                     [&](const Ip& ip) { return ip.is_v4() == network.is_v4(); });
    if (target == upstream.ips.end()) {
      throw Error(route.upstream_source_position,
                  source + " and upstream " + upstream.text() + " must both be IPv4 or both IPv6");
    }
    if (network.is_loopback() && local.surely_lacks(*target)) {
      throw Error(route.upstream_source_position,
                  source + " is on loopback, so it cannot reach " + upstream.text());
    }
  }
}

/// Which route's listener each upstream leads to.
class RouteGraph {
 public:
  explicit RouteGraph(const LocalAddresses& local) : local_(local) {}

  void add(const Route& route, uint16_t port) {
    const Ip& ip = route.listen.ips.front();
    std::vector<const Route*>& neighbours = by_port_[port];
    for (const Route* other : neighbours) {
      const Ip& taken = other->listen.ips.front();
      if (!taken.covers(ip) && !ip.covers(taken)) continue;
      const bool dual_stack = taken.is_v4() != ip.is_v4();
      throw Error(route.listen.position, "listen address " + route.listen.text() +
                                             " is already used by route " + quote(other->name) +
                                             " (" + other->listen.text() + ")" +
                                             (dual_stack ? "; [::] listens on IPv4 too" : ""));
    }
    neighbours.push_back(&route);
    by_address_[{port, ip}] = &route;
  }

  void refuse_loops_from(const Route& route) {
    if (cleared_.contains(&route)) return;
    trail_.push_back(&route);
    for (const HostPort& upstream : route.upstreams) {
      for (const Ip& ip : upstream.ips) {
        for (size_t offset = 0; offset < upstream.port_count; ++offset) {
          follow(upstream, listener(ip, upstream.port_at(offset)));
        }
      }
    }
    trail_.pop_back();
    cleared_.insert(&route);
  }

 private:
  void follow(const HostPort& upstream, const Route* next) {
    if (next == nullptr) return;
    if (std::find(trail_.begin(), trail_.end(), next) != trail_.end()) fail(*next, upstream);
    refuse_loops_from(*next);
  }

  const Route* listener(const Ip& ip, uint16_t port) const {
    for (const Ip& bound : {ip, Ip::any_v4(), Ip{}}) {
      const auto found = by_address_.find({port, bound});
      if (found == by_address_.end()) continue;
      if (bound == ip || (bound.covers(ip) && local_.surely_has(ip))) return found->second;
    }
    return nullptr;
  }

  [[noreturn]] void fail(const Route& start, const HostPort& upstream) const {
    std::string way;
    for (auto at = std::find(trail_.begin(), trail_.end(), &start); at != trail_.end(); ++at) {
      way += (*at)->name + " -> ";
    }
    throw Error(upstream.position, "upstream " + upstream.text() + " makes route " +
                                       quote(start.name) + " loop into itself: " + way +
                                       start.name);
  }

  const LocalAddresses& local_;
  std::map<uint16_t, std::vector<const Route*>> by_port_;
  std::map<std::pair<uint16_t, Ip>, const Route*> by_address_;
  std::vector<const Route*> trail_;
  std::set<const Route*> cleared_;
};

}  // namespace

void check_topology(const std::vector<Route>& routes) {
  const LocalAddresses local;
  RouteGraph graph(local);
  std::map<std::string, const Position*> places;
  for (const Route& route : routes) {
    if (const auto [first, added] = places.emplace(lower(route.name), &route.position); !added) {
      const Position& other = *first->second;
      throw Error(route.position,
                  "duplicate route name " + quote(route.name) + "; it is also on line " +
                      std::to_string(other.line) +
                      (other.source == route.position.source ? "" : " of " + other.source));
    }
    check_source(route, local);
    for (size_t offset = 0; !route.listen.ips.empty() && offset < route.listen.port_count;
         ++offset) {
      graph.add(route, route.listen.port_at(offset));
    }
  }
  for (const Route& route : routes) graph.refuse_loops_from(route);
}

}  // namespace snaprelay::config
