#pragma once

#include <vector>

#include "address/host.hpp"
#include "config/input/error.hpp"

namespace snaprelay::config {

using snaprelay::Cidr;
using snaprelay::contains;
using snaprelay::Ip;

/// An address in the settings.
struct HostPort : HostAndPort {
  Position position;
  /// What the host stood for when the settings were loaded: at least one address, IPv4 first. An
  /// empty host gives ::, or 0.0.0.0 on a machine without IPv6.
  std::vector<Ip> ips;

  /// Leaves `ips` empty. Throws std::invalid_argument.
  static HostPort parse(std::string_view text);

  /// Compares what was written, not where or what it resolved to.
  bool operator==(const HostPort& other) const { return host == other.host && port == other.port; }
};

/// The host's addresses now, IPv4 first. It blocks. Throws an Error that names the position.
std::vector<Ip> resolve(const HostPort& address);

}  // namespace snaprelay::config
