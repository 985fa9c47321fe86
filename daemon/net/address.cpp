#include "net/address.hpp"

#include "base/hash.hpp"
#include "net/entropy.hpp"

namespace snaprelay::net {
namespace {

constexpr size_t kMappedV4Offset = 12;

static_assert(std::has_unique_object_representations_v<Path>);

}  // namespace

Ip to_ip(const in_addr& address) {
  Ip ip{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};
  std::memcpy(&ip.bytes[kMappedV4Offset], &address, sizeof address);
  return ip;
}

Ip to_ip(const in6_addr& address, uint32_t scope) {
  Ip ip{.scope = scope};
  std::memcpy(ip.bytes.data(), &address, sizeof address);
  return ip;
}

Address Address::of(const SocketAddress& address) {
  if (address.any.sa_family == AF_INET) {
    return {to_ip(address.v4.sin_addr), ntohs(address.v4.sin_port)};
  }
  return {to_ip(address.v6.sin6_addr, address.v6.sin6_scope_id), ntohs(address.v6.sin6_port)};
}

// A dual-stack socket takes plain IPv4 destinations too.
SocketAddress Address::to_socket() const {
  SocketAddress out{};
  if (ip.is_v4()) {
    out.v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&out.v4.sin_addr, &ip.bytes[kMappedV4Offset], sizeof(in_addr));
  } else {
    out.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_scope_id = ip.scope};
    std::memcpy(&out.v6.sin6_addr, ip.bytes.data(), sizeof(in6_addr));
  }
  return out;
}

std::string Address::text() const {
  return (ip.is_v4() ? ip.text() : "[" + ip.text() + "]") + ":" + std::to_string(port);
}

SecretHash::SecretHash() : seed_(entropy<uint64_t>()) {}

size_t SecretHash::operator()(const Ip& ip) const { return hash_bytes(ip.bytes, seed_); }

size_t SecretHash::operator()(const Path& path) const { return hash_bytes(path.bytes(), seed_); }

}  // namespace snaprelay::net
