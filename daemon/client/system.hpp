#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "link/types.hpp"

// All that the library asks of the operating system. These throw Failure.
namespace snaprelay::client {

link::Seed system_seed();

/// A non-blocking UDP socket that talks to one server. It is not connected, so it outlives a change
/// of the machine's own address.
class Socket {
 public:
  /// "HOST:PORT" or "[IPv6]:PORT".
  explicit Socket(std::string_view address);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  /// What cannot be sent is lost, as on the network.
  void send(Bytes packet) const;
  /// The server's next packet, valid until the next call.
  std::optional<Bytes> receive();
  int64_t handle() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace snaprelay::client
