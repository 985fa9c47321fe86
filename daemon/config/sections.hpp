#pragma once

#include <map>

#include "config/input/yaml.hpp"
#include "config/load.hpp"

// The parts of the loader, which files and flags share.
namespace snaprelay::config {

inline const yaml::Words kTopLevelKeys = {"routes",  "metrics",       "log",     "admin",
                                          "workers", "drain_timeout", "history", "version"};

inline const yaml::Words kRouteKeys = {
    // clang-format off
    "name", "mode", "listen", "upstream", "upstream_source", "resolve_interval",
    "schema", "profile", "late", "mtu", "tail_resend", "repair", "dejitter",
    "secret_key_file", "secret_key_credential", "server_key",
    "idle_timeout", "max_sessions", "max_sessions_per_address", "max_new_sessions_per_second",
    "max_packets_per_second", "max_decode_bytes_per_second",
    "reference_limit", "fragment_limit", "delay_queue", "socket_buffer",
    "allow", "deny", "send_proxy_protocol", "accept_proxy_protocol", "impair",
    // clang-format on
};

/// Of one direction of an impairment.
inline const yaml::Words kConditionKeys = {
    "preset", "delay",     "jitter",  "distribution", "correlation", "reorder", "loss",
    "burst",  "duplicate", "corrupt", "rate",         "queue",       "spike",   "blackout"};

struct LoadContext {
  const Machine& machine;
  /// The config file; empty for flags.
  std::string path;
  /// By path, so that routes share what one file holds.
  std::map<std::string, std::shared_ptr<const codec::Profile>> profiles;

  /// The file that `name` names, which is relative to the config file.
  std::string locate(const yaml::Node& name) const;
};

Settings read_settings(const yaml::Node& root, LoadContext loading);
Route read_route(const yaml::Node& node, LoadContext& loading);
/// The keys of a route that concern its coded link.
void read_link(const yaml::Map& keys, LoadContext& loading, Route& route);
Impairment read_impairment(const yaml::Node& node);

HostPort read_address(const yaml::Node& node);
/// One network, or a list of them.
std::vector<Cidr> read_networks(const yaml::Node& node);

/// Refuses routes that share a name or a port, cannot reach their upstream, or form a loop. Their
/// addresses must be resolved.
void check_topology(const std::vector<Route>& routes);

}  // namespace snaprelay::config
