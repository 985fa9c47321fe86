#include <algorithm>

#include "config/sections.hpp"

namespace snaprelay::config {
namespace {

constexpr size_t kMaxRouteNameBytes = 64;
constexpr size_t kMaxUpstreams = 256;
constexpr int64_t kMaxCount = 1'000'000'000;
// These ranges are wide: they are there to catch a wrong unit, not to advise.
constexpr Duration kMinIdleTimeout = std::chrono::milliseconds(10);
constexpr Duration kMaxIdleTimeout = std::chrono::hours(7 * 24);
constexpr Duration kMinResolveInterval = std::chrono::milliseconds(100);
constexpr Duration kMaxResolveInterval = std::chrono::hours(24);
constexpr uint64_t kMinDelayQueueBytes = 1 << 10;
constexpr uint64_t kMaxDelayQueueBytes = 1 << 30;
constexpr uint64_t kMinSocketBufferBytes = 4 << 10;
/// The kernel doubles the size, and keeps it in an int.
constexpr uint64_t kMaxSocketBufferBytes = 512 << 20;

std::string read_route_name(const yaml::Node& node) {
  const std::string& name = node.text();
  if (name.empty() || name.size() > kMaxRouteNameBytes || name.starts_with('-') ||
      lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != name.npos) {
    node.reject(quote(name) + " is not a name of 1 to " + std::to_string(kMaxRouteNameBytes) +
                " ASCII letters, digits, '_', '.' and (after the first) '-'");
  }
  return name;
}

/// One address or network, or a list of them.
std::vector<yaml::Node> address_items(const yaml::Node& node) {
  if (node.is_scalar() && node.text().find(',') != std::string::npos) {
    node.reject(quote(node.text()) + " is more than one; " +
                (node.position().line == 0 ? "repeat the option for each" : "put a list in [ ]"));
  }
  return node.one_or_list();
}

HostPort read_range(const yaml::Node& node) {
  HostPort range = node.parse(HostPort::parse_range);
  range.position = node.position();
  return range;
}

std::vector<HostPort> read_upstreams(const yaml::Node& node, const HostPort& listen) {
  std::vector<HostPort> upstreams;
  for (const yaml::Node& item : address_items(node)) {
    HostPort upstream = read_range(item);
    if (upstream.port_count > 1 && upstream.port_count != listen.port_count) {
      item.reject(quote(item.text()) + " has " + std::to_string(upstream.port_count) +
                  " ports and listen has " + std::to_string(listen.port_count) +
                  "; a range maps port for port");
    }
    const std::optional<Ip> ip = Ip::parse(upstream.host);
    if (upstream.host.empty() || (ip && ip->is_wildcard())) {
      item.reject(quote(item.text()) + " names no one host; for this machine write 127.0.0.1:" +
                  std::to_string(upstream.port));
    }
    if (std::find(upstreams.begin(), upstreams.end(), upstream) != upstreams.end()) {
      item.reject(quote(item.text()) + " is listed twice");
    }
    if (upstreams.size() == kMaxUpstreams) {
      item.reject("the limit is " + std::to_string(kMaxUpstreams) + " upstreams");
    }
    upstreams.push_back(std::move(upstream));
  }
  if (upstreams.empty()) node.reject("there must be at least one upstream");
  return upstreams;
}

void read_limit(const yaml::Map& keys, std::string_view key, size_t& limit) {
  const std::optional<yaml::Node> node = keys.find(key);
  if (!node) return;
  if (node->is("0")) node->reject("0 would let nothing through; for no limit write off");
  limit = node->is("off") || node->is("unlimited") ? 0 : node->integer(1, kMaxCount);
}

void read_limits(const yaml::Map& keys, Route& route) {
  if (const auto timeout = keys.find("idle_timeout")) {
    route.idle_timeout = timeout->duration(kMinIdleTimeout, kMaxIdleTimeout);
  }
  if (const auto sessions = keys.find("max_sessions")) {
    route.max_sessions = sessions->integer(1, kMaxCount);
  }
  read_limit(keys, "max_sessions_per_address", route.max_sessions_per_address);
  read_limit(keys, "max_new_sessions_per_second", route.max_new_sessions_per_second);
  read_limit(keys, "max_packets_per_second", route.max_packets_per_second);
  if (const auto size = keys.find("delay_queue")) {
    route.delay_queue_bytes = size->bytes(kMinDelayQueueBytes, kMaxDelayQueueBytes);
  }
  if (const auto size = keys.find("socket_buffer")) {
    route.socket_buffer_bytes = size->bytes(kMinSocketBufferBytes, kMaxSocketBufferBytes);
  }
}

ProxyHeaders read_proxy_headers(const yaml::Node& node) {
  if (node.is("first") || node.is("once")) return ProxyHeaders::first;
  if (node.is("every") || node.is("v2")) return ProxyHeaders::every;
  try {
    return node.boolean() ? ProxyHeaders::every : ProxyHeaders::none;
  } catch (const Error&) {
    node.reject(quote(node.text()) + " is not true, false or first");
  }
}

void read_access(const yaml::Map& keys, Route& route) {
  if (const auto allow = keys.find("allow")) {
    route.allow = read_networks(*allow);
    if (route.allow.empty()) allow->reject("the list is empty; leave it out to allow everyone");
  }
  if (const auto deny = keys.find("deny")) route.deny = read_networks(*deny);
  if (const auto send = keys.find("send_proxy_protocol")) {
    route.send_proxy_protocol = read_proxy_headers(*send);
  }
  if (const auto balancers = keys.find("accept_proxy_protocol")) {
    route.accept_proxy_protocol = read_networks(*balancers);
  }
}

}  // namespace

HostPort read_address(const yaml::Node& node) {
  HostPort address = node.parse(HostPort::parse);
  address.position = node.position();
  return address;
}

std::vector<Cidr> read_networks(const yaml::Node& node) {
  std::vector<Cidr> networks;
  for (const yaml::Node& item : address_items(node)) networks.push_back(item.parse(Cidr::parse));
  return networks;
}

Route read_route(const yaml::Node& node, LoadContext& loading) {
  const yaml::Map keys =
      node.map(kRouteKeys, {{kTopLevelKeys, "at the top level, not indented"},
                            {kConditionKeys, "indented under \"impair\""},
                            {{"to_client", "to_server", "seed"}, "indented under \"impair\""}});
  Route route;
  route.name = read_route_name(keys.require("name"));
  route.position = keys.require("name").position();
  route.mode = static_cast<Mode>(keys.require("mode").choice({"forward", "encode", "decode"}));
  route.listen = read_range(keys.require("listen"));
  if (keys.find("tokens")) {
    for (const char* key : {"upstream", "balance_by"}) {
      keys.forbid(key, "cannot go with \"tokens\": each token names its own server");
    }
  } else {
    route.upstreams = read_upstreams(keys.require("upstream"), route.listen);
  }
  if (const auto by = keys.find("balance_by")) {
    route.balance_by = static_cast<BalanceBy>(by->choice({"address_and_port", "address"}));
  }
  if (const auto source = keys.find("upstream_source")) {
    route.upstream_source = source->parse(Cidr::parse);
    route.upstream_source_position = source->position();
  }
  if (const auto interval = keys.find("resolve_interval")) {
    route.resolve_interval = interval->is("off")
                                 ? Duration{}
                                 : interval->duration(kMinResolveInterval, kMaxResolveInterval);
  }
  read_limits(keys, route);
  read_access(keys, route);
  if (const auto impair = keys.find("impair")) route.impairment = read_impairment(*impair);
  read_link(keys, loading, route);
  read_credentials(keys, loading, route);
  return route;
}

}  // namespace snaprelay::config
