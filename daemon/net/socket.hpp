#pragma once

#include <sys/socket.h>

#include "net/address.hpp"
#include "net/descriptor.hpp"

// Small calls on UDP sockets. Those that can fail leave the cause in errno.
namespace snaprelay::net {

/// Non-blocking.
Descriptor udp_socket(int family);
bool set_option(int socket, int level, int option, int value);
bool bind_to(int socket, const Address& address);
Address local_address(int socket);

/// Asks for receive and send buffers of this size, and returns what was granted for receiving.
size_t request_buffers(int socket, size_t size_bytes);

/// Names the socket across processes; 0 if the descriptor is not a socket.
uint64_t socket_inode(int socket);

/// Follows the kernel's count of datagrams that did not fit a socket's receive queue.
class OverflowCount {
 public:
  explicit OverflowCount(uint32_t seen = 0) : seen_(seen) {}

  uint32_t seen() const { return seen_; }
  /// How many since the last call.
  uint32_t take(int socket);

 private:
  uint32_t seen_;
};

std::string error_text(int error);

}  // namespace snaprelay::net
