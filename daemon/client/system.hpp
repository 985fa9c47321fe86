#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "client/udp_socket.hpp"
#include "link/types.hpp"

// What the library asks of the operating system. These throw Failure.
namespace snaprelay::client {

link::Seed system_seed();

/// The addresses of "HOST:PORT" or "[IPv6]:PORT". IPv4 comes first, because a route that listens
/// on 0.0.0.0 often has a name with both kinds of address.
std::vector<Address> resolve_server(std::string_view address);

/// A socket that talks to one server, and drops what others send.
class ServerSocket {
 public:
  /// It takes the first of the server's addresses to which there is a route.
  explicit ServerSocket(std::string_view address);

  void send(Bytes packet) const { socket_.send(packet, server_); }
  /// The server's next packet, valid until the next call.
  std::optional<Bytes> receive();
  int64_t handle() const { return socket_.handle(); }

 private:
  Address server_;
  UdpSocket socket_;
  Buffer packet_ = Buffer(kMaxDatagramBytes);
};

}  // namespace snaprelay::client
