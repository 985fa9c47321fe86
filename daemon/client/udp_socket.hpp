#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "address/ip.hpp"

namespace snaprelay::client {

/// Keeps Winsock started while it lives. Elsewhere there is nothing to start.
class SocketLibrary {
 public:
  SocketLibrary();
  SocketLibrary(const SocketLibrary&) = delete;
  SocketLibrary& operator=(const SocketLibrary&) = delete;
  ~SocketLibrary();  // NOLINT(performance-trivially-destructible): on Windows it is not.
};

/// No UDP datagram is larger.
inline constexpr size_t kMaxDatagramBytes = 65536;

/// A non-blocking UDP socket on Windows, Linux or macOS. It is never connected, so it outlives a
/// change of the machine's own address, and no child process inherits it.
class UdpSocket {
 public:
  struct Datagram {
    Bytes bytes;
    Address sender;
  };

  /// A socket of the same family as `like`. Throws std::system_error.
  explicit UdpSocket(const Ip& like);
  UdpSocket(const UdpSocket&) = delete;
  UdpSocket& operator=(const UdpSocket&) = delete;
  ~UdpSocket();

  /// The address of ours that datagrams to `target` would leave from; nothing without a route.
  static std::optional<Ip> source_for(const Address& target);

  /// False if the port is in use, or the address is not this machine's.
  bool bind(const Address& own) const;
  /// Takes a free port for talking to `server`: on loopback if that is where the server is.
  void bind_for(const Address& server) const;

  /// What cannot be sent is lost, as on the network.
  void send(Bytes datagram, const Address& target) const;
  /// As send(), but neither this machine nor a router may split it, as an MTU probe needs.
  void send_unfragmented(Bytes datagram, const Address& target) const;
  /// The next datagram, read into `room`, which holds kMaxDatagramBytes.
  std::optional<Datagram> receive(std::span<uint8_t> room) const;

  Address local_address() const;
  int64_t handle() const { return handle_; }

 private:
  SocketLibrary library_;
  int64_t handle_ = -1;
};

}  // namespace snaprelay::client
