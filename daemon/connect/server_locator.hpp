#pragma once

#include <functional>
#include <future>
#include <vector>

#include "address/ip.hpp"
#include "base/time.hpp"

namespace snaprelay::connect {

/// Chooses among a server's addresses, and chooses again while the server cannot be heard: the
/// player may have moved to a network with the other IP version, or the name to another machine.
class ServerLocator {
 public:
  /// Long enough for several tries of a handshake at one address.
  static constexpr Duration kRetryInterval = std::chrono::seconds(3);

  /// It blocks, and throws if the name does not resolve.
  using Resolve = std::function<std::vector<Address>()>;
  using HasRoute = std::function<bool(const Address&)>;

  /// `resolve` is empty for an address that was written in digits. Throws client::Failure if none
  /// of the addresses has a route.
  ServerLocator(std::vector<Address> addresses, Resolve resolve, HasRoute has_route);

  const Address& current() const { return current_; }
  void on_answer() { answered_ = true; }
  /// Call it often while the server is silent. It never blocks, and may change current().
  void on_silence(Instant now);

 private:
  void take_lookup();
  void choose_again();

  std::vector<Address> addresses_;
  Resolve resolve_;
  HasRoute has_route_;
  Address current_;
  bool answered_ = false;
  Instant next_try_at_{};
  /// On a thread of its own, since a lookup without a network blocks for many seconds.
  std::future<std::vector<Address>> lookup_;
};

}  // namespace snaprelay::connect
