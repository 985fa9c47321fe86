#pragma once

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <cstdint>
#include <system_error>

// Loopback sockets for programs whose descriptors live until they exit.
namespace snaprelay::bench {

inline int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

inline sockaddr_in loopback(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

inline void set_option(int socket, int name, int value) {
  checked(setsockopt(socket, SOL_SOCKET, name, &value, sizeof value), "setsockopt");
}

/// With buffers that hold a whole tick of every client.
inline int listening_socket(uint16_t port) {
  const int made = checked(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0), "socket");
  const sockaddr_in address = loopback(port);
  set_option(made, SO_RCVBUF, 8 << 20);
  set_option(made, SO_SNDBUF, 8 << 20);
  checked(bind(made, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
  return made;
}

inline int connected_socket(uint16_t port) {
  const int made = checked(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0), "socket");
  const sockaddr_in address = loopback(port);
  checked(connect(made, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  return made;
}

inline void watch(int epoll, int socket, uint32_t tag) {
  epoll_event event{.events = EPOLLIN, .data = {.u32 = tag}};
  checked(epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event), "epoll_ctl");
}

}  // namespace snaprelay::bench
