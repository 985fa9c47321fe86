#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

// Addresses as values. This header needs none of the system's; socket_address.hpp does.
namespace snaprelay {

union SocketAddress;

/// An IP address in network order. IPv4 is held as ::ffff:a.b.c.d, so a client is the same on a
/// dual-stack socket as on an IPv4 one.
struct Ip {
  std::array<uint8_t, 16> bytes{};
  /// The interface of a link-local IPv6 address.
  uint32_t scope = 0;

  static std::optional<Ip> parse(std::string_view text);
  /// From the 4 or 16 bytes of a packet's header.
  static Ip of_bytes(Bytes raw, uint32_t scope = 0);
  static Ip any_v4();
  static Ip loopback_v4();

  bool is_v4() const;
  /// 0.0.0.0, or :: (which listens on both families).
  bool is_wildcard() const;
  bool is_loopback() const;
  /// Whether a socket bound to it takes what is sent to the local address `other`.
  bool covers(const Ip& other) const {
    return *this == other || (is_wildcard() && (!is_v4() || other.is_v4()));
  }
  /// Its 4 or 16 bytes.
  Bytes raw() const;
  std::string text() const;
  auto operator<=>(const Ip&) const = default;
};

/// A UDP endpoint. It has no padding, so its bytes identify it.
struct Address {
  Ip ip;
  uint32_t port = 0;

  static Address of(const SocketAddress& address);

  /// AF_INET or AF_INET6.
  int family() const;
  SocketAddress to_socket() const;
  Bytes bytes() const { return {reinterpret_cast<const uint8_t*>(this), sizeof *this}; }
  /// "192.0.2.1:7777" or "[2001:db8::1]:7777".
  std::string text() const;
  auto operator<=>(const Address&) const = default;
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

}  // namespace snaprelay
