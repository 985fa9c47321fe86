#pragma once

#include <gtest/gtest.h>
#include <poll.h>

#include "base/time.hpp"
#include "net/socket.hpp"

namespace snaprelay::net {

using namespace std::chrono_literals;

inline constexpr Instant kStart{1h};
/// Only a failing test waits this long.
inline constexpr std::chrono::milliseconds kPatienceOfTests = 10s;

inline Ip ip(std::string_view text) { return Ip::parse(text).value(); }
inline Address address(std::string_view host, uint32_t port) { return {ip(host), port}; }

/// A game's client or server, on loopback.
class Peer {
 public:
  explicit Peer(const Address& own = address("127.0.0.1", 0)) : socket_(udp_socket(own.family())) {
    if (!bind_to(socket_.get(), own)) throw std::runtime_error("cannot bind " + own.text());
    request_buffers(socket_.get(), 4 << 20);
  }

  Address own() const { return local_address(socket_.get()); }
  int socket() const { return socket_.get(); }

  void send(std::string_view datagram, const Address& to) const {
    const SocketAddress raw = to.to_socket();
    ASSERT_GE(sendto(socket(), datagram.data(), datagram.size(), 0, &raw.any, raw.size()), 0);
  }

  /// Throws if nothing comes.
  std::string receive() {
    pollfd wanted{socket(), POLLIN};
    if (poll(&wanted, 1, kPatienceOfTests.count()) != 1)
      throw std::runtime_error("no datagram came");
    SocketAddress raw{};
    socklen_t size = sizeof raw;
    std::string datagram(65536, '\0');
    datagram.resize(recvfrom(socket(), datagram.data(), datagram.size(), 0, &raw.any, &size));
    sender = Address::of(raw);
    return datagram;
  }

  /// Of the latest datagram.
  Address sender;

 private:
  Descriptor socket_;
};

}  // namespace snaprelay::net
