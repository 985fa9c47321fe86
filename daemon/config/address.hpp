#pragma once

#include <vector>

#include "address/host.hpp"
#include "config/input/error.hpp"

namespace snaprelay::config {

/// An address in the settings.
struct HostPort : HostAndPort {
  Position position;
  /// What the host stood for when the settings were loaded, IPv4 first. An empty host gives ::, or
  /// 0.0.0.0 on a machine without IPv6. Empty only under Unresolved::retry, and `fault` says why.
  std::vector<Ip> ips;
  std::string fault;
  /// Above 1 for a range, of which `port` is the first.
  uint16_t port_count = 1;

  /// Leaves `ips` empty. Throws std::invalid_argument.
  static HostPort parse(std::string_view text);
  /// The same, and also "host:7000-7019".
  static HostPort parse_range(std::string_view text);

  /// The port that stands for the route's listening port at that offset.
  uint16_t port_at(size_t offset) const { return port + (port_count > 1 ? offset : 0); }
  bool has_port(uint32_t other) const { return other >= port && other - port < port_count; }
  std::string text() const;

  /// Compares what was written, not where or what it resolved to.
  bool operator==(const HostPort& other) const {
    return host == other.host && port == other.port && port_count == other.port_count;
  }
};

/// The host's addresses now, IPv4 first. It blocks. Throws an Error that names the position.
std::vector<Ip> resolve(const HostPort& address);

}  // namespace snaprelay::config
