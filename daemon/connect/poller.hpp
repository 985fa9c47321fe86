#pragma once

#include <chrono>
#include <memory>

#include "base/time.hpp"
#include "client/udp_socket.hpp"

namespace snaprelay::connect {

inline Instant read_clock() { return std::chrono::steady_clock::now(); }

/// Lets one thread sleep until a datagram comes or a deadline passes. Throws std::system_error.
class Poller {
 public:
  Poller();
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller();

  void add(const client::UdpSocket& socket);
  void remove(const client::UdpSocket& socket);
  /// It may return early, and does not say why: the caller reads all of its few sockets.
  void wait(Duration timeout);
  /// Ends the current or the next wait. Any thread may call it.
  void wake();

 private:
  struct System;
  std::unique_ptr<System> system_;
};

}  // namespace snaprelay::connect
