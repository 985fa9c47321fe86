#pragma once

#include <gtest/gtest.h>
#include <poll.h>

#include <functional>
#include <thread>

#include "config/load.hpp"
#include "log/log.hpp"
#include "metrics/registry.hpp"
#include "net/peer.hpp"
#include "relay/relay.hpp"

namespace snaprelay::relay {

using namespace std::chrono_literals;
using net::address;
using net::ip;
using net::kPatienceOfTests;
using net::kStart;
using net::Peer;

inline bool eventually(const std::function<bool()>& condition) {
  for (auto waited = 0ms; waited < kPatienceOfTests && !condition(); ++waited) {
    std::this_thread::sleep_for(1ms);
  }
  return condition();
}

/// A running relay with one route, on a free port.
class Rig {
 public:
  /// `more` are further keys of the route, such as "mtu: 500, late: drop".
  Rig(std::string_view mode, const net::Address& upstream, std::string_view more = "",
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

  void start(std::vector<ExportedRoute> imported) {
    // First, so that its metrics go with it.
    relay.reset();
    relay = std::make_unique<Relay>(settings, registry, std::move(imported));
    relay->start();
  }
  net::Address entry() const { return relay->route_info()[0].listen; }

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
inline net::Address round_trip(Peer& client, const net::Address& entry, Peer& server,
                               const std::string& datagram = "ping") {
  client.send(datagram, entry);
  EXPECT_EQ(server.receive(), datagram);
  server.send(datagram, server.sender);
  EXPECT_EQ(client.receive(), datagram);
  return server.sender;
}

}  // namespace snaprelay::relay
