#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/error.hpp"

namespace snaprelay::config {

/// An IP address in network order. IPv4 is held as ::ffff:a.b.c.d, so a client is the same on a
/// dual-stack socket as on an IPv4 one.
struct Ip {
  std::array<uint8_t, 16> bytes{};
  /// The interface of a link-local IPv6 address.
  uint32_t scope = 0;

  static std::optional<Ip> parse(std::string_view text);
  /// From an AF_INET or AF_INET6 address.
  static Ip of(const sockaddr* address);

  bool is_v4() const;
  /// 0.0.0.0, or :: (which listens on both families).
  bool is_wildcard() const;
  bool is_loopback() const;
  /// Writes a sockaddr_in for IPv4, else a sockaddr_in6, and returns its size.
  socklen_t to_sockaddr(uint16_t port, sockaddr_storage& out) const;
  std::string text() const;
  auto operator<=>(const Ip&) const = default;
};

struct Cidr {
  /// Its host bits are 0.
  Ip network;
  /// Out of 128, for IPv4 too: 10.0.0.0/8 has 104.
  int prefix_bits = 128;

  /// A bare address is a network of one. Throws std::invalid_argument.
  static Cidr parse(std::string_view text);

  /// An IPv6 network, ::/0 included, holds no IPv4 address.
  bool contains(const Ip& ip) const;
  int host_bits() const { return 128 - prefix_bits; }
  std::string text() const;
  bool operator==(const Cidr&) const = default;
};

bool contains(std::span<const Cidr> networks, const Ip& ip);

struct HostPort {
  /// A name in lower case, or an address without brackets. Empty for ":7777".
  std::string host;
  uint16_t port = 0;
  Position position;
  /// What the host stood for when the settings were loaded: at least one address, IPv4 first. An
  /// empty host gives ::, or 0.0.0.0 on a machine without IPv6.
  std::vector<Ip> ips;

  /// "host:port", "[v6]:port" or ":port". Leaves `ips` empty. Throws std::invalid_argument.
  static HostPort parse(std::string_view text);

  /// Whether the host needs looking up, and so may change.
  bool is_name() const;
  std::string text() const;
  /// Compares what was written, not where or what it resolved to.
  bool operator==(const HostPort& other) const { return host == other.host && port == other.port; }
};

/// The host's addresses now, IPv4 first. It blocks. Throws an Error that names the position.
std::vector<Ip> resolve(const HostPort& address);

}  // namespace snaprelay::config
