#include "net/socket.hpp"

#include <linux/sock_diag.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <system_error>

namespace snaprelay::net {

Descriptor udp_socket(int family) {
  return Descriptor(socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

bool set_option(int socket, int level, int option, int value) {
  return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

bool bind_to(int socket, const Address& address) {
  const SocketAddress raw = address.to_socket();
  return bind(socket, &raw.any, raw.size()) == 0;
}

Address local_address(int socket) {
  SocketAddress raw{};
  socklen_t size = sizeof raw;
  getsockname(socket, &raw.any, &size);
  return Address::of(raw);
}

size_t request_buffers(int socket, size_t size_bytes) {
  const int wanted = static_cast<int>(std::min<size_t>(size_bytes, INT_MAX / 2));
  // With CAP_NET_ADMIN the system's maximum does not apply.
  const bool forced = set_option(socket, SOL_SOCKET, SO_RCVBUFFORCE, wanted);
  if (!forced) set_option(socket, SOL_SOCKET, SO_RCVBUF, wanted);
  set_option(socket, SOL_SOCKET, forced ? SO_SNDBUFFORCE : SO_SNDBUF, wanted);
  int granted = 0;
  socklen_t size = sizeof granted;
  getsockopt(socket, SOL_SOCKET, SO_RCVBUF, &granted, &size);
  // The kernel doubles the figure, for its own bookkeeping.
  return granted / 2;
}

uint64_t socket_inode(int socket) {
  struct stat status {};
  return fstat(socket, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

// SO_RXQ_OVFL would tell only with a later datagram, which may never come.
uint32_t OverflowCount::take(int socket) {
  std::array<uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof figures;
  if (getsockopt(socket, SOL_SOCKET, SO_MEMINFO, figures.data(), &size) != 0) return 0;
  return figures[SK_MEMINFO_DROPS] - std::exchange(seen_, figures[SK_MEMINFO_DROPS]);
}

std::string error_text(int error) { return std::generic_category().message(error); }

}  // namespace snaprelay::net
