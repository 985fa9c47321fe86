#pragma once

#include <cstring>

#include "address/socket_address.hpp"
#include "base/bytes.hpp"

namespace snaprelay::net {

using snaprelay::Address;
using snaprelay::Ip;
using snaprelay::SocketAddress;
using snaprelay::to_ip;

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
