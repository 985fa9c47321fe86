#pragma once

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <netinet/in.h>
#include <sys/socket.h>
#endif

#include "address/ip.hpp"

namespace snaprelay {

/// What the socket calls take, in a fifth of the size of a sockaddr_storage.
union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;

  socklen_t size() const { return any.sa_family == AF_INET ? sizeof v4 : sizeof v6; }
};

Ip to_ip(const in_addr& address);
Ip to_ip(const in6_addr& address, uint32_t scope = 0);
/// From an AF_INET or AF_INET6 address.
Ip to_ip(const sockaddr& address);

}  // namespace snaprelay
