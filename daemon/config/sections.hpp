#pragma once

#include <map>

#include "config/input/yaml.hpp"
#include "config/load.hpp"

// The parts of the loader, which files and flags share.
namespace snaprelay::config {

inline const yaml::Words kTopLevelKeys = {"routes",  "include",       "metrics", "log",    "admin",
                                          "workers", "drain_timeout", "history", "version"};

inline const yaml::Words kRouteKeys = {
    // clang-format off
    "name", "mode", "listen", "upstream", "upstream_source", "resolve_interval",
    "balance_by", "tokens", "token",
    "schema", "profile", "late", "mtu", "tail_resend", "repair", "plain_clients", "dejitter",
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
  /// The file that is being read; empty for flags.
  std::string path;
  /// By path, so that routes share what one file holds.
  std::map<std::string, std::shared_ptr<const codec::Profile>> profiles;
  std::set<std::string> credentials;

  /// The file that `name` names, which is relative to the config file.
  std::string locate(const yaml::Node& name) const;
  /// A file that cannot be read is the fault of the line that names it.
  std::string read(const yaml::Node& name, const std::string& file, size_t limit_bytes) const;
};

Settings read_settings(const yaml::Node& root, LoadContext loading);
Route read_route(const yaml::Node& node, LoadContext& loading);
/// The keys of a route that concern its coded link.
void read_link(const yaml::Map& keys, LoadContext& loading, Route& route);
/// A route's secret keys, server keys, `token` and `tokens`.
void read_credentials(const yaml::Map& keys, LoadContext& loading, Route& route);
/// Appends the routes of the files that `patterns` match.
void read_included_routes(const yaml::Node& patterns, LoadContext& loading,
                          std::vector<Route>& routes);
/// Appends those of a `routes` list, which may be empty.
void read_routes(const yaml::Node& list, LoadContext& loading, std::vector<Route>& routes);
/// Refuses a file of a later version, which may have keys that this one does not know.
void check_version(const yaml::Node& root);
/// Fills in the addresses of every host.
void resolve_addresses(Settings& settings, const Machine& machine);
Impairment read_impairment(const yaml::Node& node);

HostPort read_address(const yaml::Node& node);
/// One network, or a list of them.
std::vector<Cidr> read_networks(const yaml::Node& node);

/// Refuses routes that share a name or a port, cannot reach their upstream, or form a loop. Names
/// without addresses are passed over.
void check_topology(const std::vector<Route>& routes);

}  // namespace snaprelay::config
