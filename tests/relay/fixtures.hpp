#pragma once

#include <gtest/gtest.h>
#include <poll.h>

#include <functional>
#include <thread>

#include "config/load.hpp"
#include "metrics/registry.hpp"
#include "relay/control/log.hpp"
#include "relay/net/socket.hpp"
#include "relay/relay.hpp"

namespace snaprelay::relay {

using namespace std::chrono_literals;

inline constexpr Instant kStart{1h};
/// Only a failing test waits this long.
inline constexpr std::chrono::milliseconds kPatienceOfTests = 10s;

inline Ip ip(std::string_view text) { return Ip::parse(text).value(); }
inline Address address(std::string_view host, uint32_t port) { return {ip(host), port}; }

inline bool eventually(const std::function<bool()>& condition) {
  for (auto waited = 0ms; waited < kPatienceOfTests && !condition(); ++waited) {
    std::this_thread::sleep_for(1ms);
  }
  return condition();
}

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

/// A running relay with one route, on a free port.
class Rig {
 public:
  /// `more` are further keys of the route, such as "mtu: 500, late: drop".
  Rig(std::string_view mode, const Address& upstream, std::string_view more = "",
      unsigned workers = 1) {
    log::configure(log::Level::off, log::Format::text);
    settings = config::parse_settings(
        fmt::format("routes: [{{name: game, mode: {}, listen: '127.0.0.1:1', upstream: '{}', {}}}]",
                    mode, upstream.text(), more),
        "test.yaml");
    settings.routes[0].listen.port = 0;
    settings.workers = workers;
    start({});
  }

  void start(Handover handover) {
    relay = std::make_unique<Relay>(settings, registry, std::move(handover));
    relay->start();
  }
  Address entry() const { return relay->route_info()[0].listen; }

  /// Over all workers.
  uint64_t total(const std::function<uint64_t(const metrics::RouteMetrics&)>& figure) const {
    uint64_t sum = 0;
    for (const metrics::RouteBlocks& route : registry.routes()) {
      for (const auto& worker : route.workers) sum += figure(*worker);
    }
    return sum;
  }
  uint64_t drops(metrics::DropReason reason) const {
    return total([&](auto& own) { return own.relay_drops[static_cast<size_t>(reason)].value(); });
  }

  config::Settings settings;
  metrics::Registry registry;
  std::unique_ptr<Relay> relay;
};

/// One datagram each way. Returns the address that the server saw.
inline Address round_trip(Peer& client, const Address& entry, Peer& server,
                          const std::string& datagram = "ping") {
  client.send(datagram, entry);
  EXPECT_EQ(server.receive(), datagram);
  server.send(datagram, server.sender);
  EXPECT_EQ(client.receive(), datagram);
  return server.sender;
}

}  // namespace snaprelay::relay
