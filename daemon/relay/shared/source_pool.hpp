#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "net/address.hpp"

namespace snaprelay::relay {

/// Gives each client address its own source address from a range (`upstream_source`). One pool
/// serves all routes and workers, so a player is the same on each route to a server.
///
/// The address comes from a hash of the client's, so it is the same on another day and on another
/// relay, unless someone else holds it: then it is the next free one. Only a full range shares.
class SourcePool {
  using Key = std::tuple<net::Ip, net::Ip, int>;
  struct Holding {
    net::Ip source;
    size_t sessions = 0;
  };
  using Holdings = std::map<Key, Holding>;

 public:
  class Lease {
   public:
    Lease() = default;
    Lease(Lease&& other) noexcept
        : pool_(std::exchange(other.pool_, nullptr)), holding_(other.holding_) {}
    ~Lease();

    /// Nothing for an empty lease.
    std::optional<net::Ip> source() const;

   private:
    friend class SourcePool;
    Lease(SourcePool* pool, Holdings::iterator holding) : pool_(pool), holding_(holding) {}

    SourcePool* pool_ = nullptr;
    Holdings::iterator holding_;
  };

  /// `former` is the source that the client had before a restart.
  Lease lease(const Cidr& range, const net::Ip& client, const std::optional<net::Ip>& former = {});

 private:
  net::Ip pick(const Cidr& range, const net::Ip& client) const;

  std::mutex mutex_;
  Holdings holdings_;
  /// How many clients hold each source.
  std::map<net::Ip, size_t> holders_;
};

}  // namespace snaprelay::relay
