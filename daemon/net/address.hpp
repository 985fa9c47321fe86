#pragma once

#include <netinet/in.h>

#include <cstring>

#include "base/bytes.hpp"
#include "config/address.hpp"

namespace snaprelay::net {

using Ip = config::Ip;

Ip to_ip(const in_addr& address);
Ip to_ip(const in6_addr& address, uint32_t scope = 0);

/// What the socket calls take, in a fifth of the size of a sockaddr_storage.
union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;

  socklen_t size() const { return any.sa_family == AF_INET ? sizeof v4 : sizeof v6; }
};

/// A UDP endpoint. It has no padding, so its bytes identify it.
struct Address {
  Ip ip;
  uint32_t port = 0;

  static Address of(const SocketAddress& address);

  int family() const { return ip.is_v4() ? AF_INET : AF_INET6; }
  SocketAddress to_socket() const;
  Bytes bytes() const { return {reinterpret_cast<const uint8_t*>(this), sizeof *this}; }
  /// "192.0.2.1:7777" or "[2001:db8::1]:7777".
  std::string text() const;
  auto operator<=>(const Address&) const = default;
};

/// How a client reaches a listener, which is what tells sessions apart.
struct Path {
  Address remote;
  /// The address of ours that it sent to; all zeros unless the listener is on a wildcard.
  Ip local;
  /// The same as `remote`, unless that is a balancer which named the client.
  Address client;

  Bytes bytes() const { return {reinterpret_cast<const uint8_t*>(this), sizeof *this}; }
  bool operator==(const Path& other) const { return std::memcmp(this, &other, sizeof other) == 0; }
};

/// For tables whose keys come from the network: the seed is secret, so nobody can aim at a bucket.
class SecretHash {
 public:
  SecretHash();
  size_t operator()(const Ip& ip) const;
  size_t operator()(const Path& path) const;

 private:
  uint64_t seed_;
};

}  // namespace snaprelay::net
