#include "address/socket_address.hpp"

#include <cstring>

namespace snaprelay {

Ip to_ip(const in_addr& address) {
  return Ip::of_bytes({reinterpret_cast<const uint8_t*>(&address), sizeof address});
}

Ip to_ip(const in6_addr& address, uint32_t scope) {
  return Ip::of_bytes({reinterpret_cast<const uint8_t*>(&address), sizeof address}, scope);
}

Ip to_ip(const sockaddr& address) {
  SocketAddress whole{};
  std::memcpy(&whole, &address, address.sa_family == AF_INET ? sizeof whole.v4 : sizeof whole.v6);
  return Address::of(whole).ip;
}

Address Address::of(const SocketAddress& address) {
  if (address.any.sa_family == AF_INET) {
    return {to_ip(address.v4.sin_addr), ntohs(address.v4.sin_port)};
  }
  return {to_ip(address.v6.sin6_addr, address.v6.sin6_scope_id), ntohs(address.v6.sin6_port)};
}

int Address::family() const { return ip.is_v4() ? AF_INET : AF_INET6; }

// On Linux a dual-stack socket takes plain IPv4 destinations too.
SocketAddress Address::to_socket() const {
  SocketAddress out{};
  if (ip.is_v4()) {
    out.v4.sin_family = AF_INET;
    out.v4.sin_port = htons(port);
    std::memcpy(&out.v4.sin_addr, ip.raw().data(), sizeof(in_addr));
  } else {
    out.v6.sin6_family = AF_INET6;
    out.v6.sin6_port = htons(port);
    out.v6.sin6_scope_id = ip.scope;
    std::memcpy(&out.v6.sin6_addr, ip.bytes.data(), sizeof(in6_addr));
  }
  return out;
}

}  // namespace snaprelay
