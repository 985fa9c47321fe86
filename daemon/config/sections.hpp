#pragma once

#include <map>

#include "config/load.hpp"
#include "config/yaml.hpp"

// The parts of the loader, which files and flags share.
namespace snaprelay::config {

struct Loading {
  const Machine& machine;
  /// The config file; empty for flags.
  std::string path;
  /// By path, so that routes share what one file holds.
  std::map<std::string, std::shared_ptr<const codec::Profile>> profiles;

  /// The file that `name` names, which is relative to the config file.
  std::string locate(const yaml::Node& name) const;
};

Settings read_settings(const yaml::Node& root, Loading loading);
Route read_route(const yaml::Node& node, Loading& loading);
/// The keys of a route that concern its coded link.
void read_link(const yaml::Map& keys, Loading& loading, Route& route);
Impairment read_impairment(const yaml::Node& node);

HostPort read_address(const yaml::Node& node);
/// One network, or a list of them.
std::vector<Cidr> read_networks(const yaml::Node& node);

/// Refuses routes that share a name or a port, cannot reach their upstream, or form a loop. Their
/// addresses must be resolved.
void check_topology(const std::vector<Route>& routes);

}  // namespace snaprelay::config
