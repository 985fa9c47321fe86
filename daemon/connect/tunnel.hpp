#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "client/snaprelay.h"
#include "connect/flow.hpp"
#include "connect/server_locator.hpp"

namespace snaprelay::connect {

/// Carries what a game sends to a local port over the coded link, on a thread of its own.
class Tunnel {
 public:
  /// A game has one or two sockets; a server browser may open one for each query.
  static constexpr size_t kMaxFlows = 64;

  struct Report {
    int status = SNAPRELAY_CONNECTING;
    snaprelay_stats stats{};
  };

  /// Throws client::Failure or std::system_error.
  Tunnel(session::Settings settings, const Address& listen, ServerLocator server);
  Tunnel(const Tunnel&) = delete;
  Tunnel& operator=(const Tunnel&) = delete;
  ~Tunnel();

  // Any thread may call these two.
  uint16_t port() const { return port_; }
  Report report() const;

 private:
  void run();
  void turn();
  void wait();
  /// False if nothing more waits.
  bool read_game();
  Flow& flow_of(const Address& game, Instant now);
  Flow& open_flow(Instant now);
  void follow_server(Instant now);
  void remove_ended_flows();
  void publish(Instant now);
  const Flow* main_flow() const;

  session::Settings settings_;
  session::Workspace workspace_;
  link::Observer observer_;
  Poller poller_;
  client::UdpSocket local_;
  uint16_t port_ = 0;
  const FlowContext context_{{settings_, workspace_, observer_}, poller_, local_};
  ServerLocator server_;
  std::list<Flow> flows_;
  Buffer room_ = Buffer(client::kMaxDatagramBytes);

  int status_ = SNAPRELAY_CONNECTING;
  /// The totals of the flows that have ended.
  snaprelay_stats earlier_{};
  mutable std::mutex report_mutex_;
  Report report_;

  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace snaprelay::connect
