#pragma once

#include "net/socket.hpp"
#include "relay/route/route_context.hpp"

namespace snaprelay::relay {

/// A datagram from a client, without a balancer's PROXY header.
struct Arrival {
  Bytes datagram;
  net::Path path;
  /// Where the client sent it, if a balancer said so.
  std::optional<net::Address> destination;
  /// When it reached this machine.
  Instant at;
};

/// Reads one worker's socket of a route's listener.
class ListenerSocket final : private net::Watch::Reader, private Scheduler::Inputs {
 public:
  class Receiver {
   public:
    /// These are about to be dispatched, so their players are worth fetching into the cache.
    virtual void expect(const net::ReceiveBatch& batch, size_t count) const = 0;
    virtual void dispatch(const Arrival& arrival, Instant now) = 0;
    virtual void dispatch_gathered() = 0;
    virtual size_t player_count() const = 0;

   protected:
    ~Receiver() = default;
  };

  ListenerSocket(RouteContext& route, Receiver& receiver);
  ListenerSocket(const ListenerSocket&) = delete;
  ListenerSocket& operator=(const ListenerSocket&) = delete;
  ~ListenerSocket() { stop_reading(); }

  /// While this holds, a receiver may put inputs aside for dispatch_gathered().
  bool gathers() const { return gathers_; }
  /// Counts the datagrams that the kernel has had no room for.
  void count_overflow();
  /// Before the socket goes to another process.
  void stop_reading();
  /// For a session from before a restart, whose balancer will not name the client again.
  void resume_flow(const net::Path& path, const net::Address& destination, Instant now);

 private:
  void on_readable() override { route_.worker().scheduler.take(*this); }
  void read_inputs(bool piled_up) override;
  void on_error() override;
  /// False if more is left than a turn may read.
  bool read_share();
  bool is_late(Instant arrived_at, Instant now) const;
  void take_batch(size_t count, Instant now);
  void take(Arrival arrival, Instant now);
  bool unwrap(Arrival& arrival, Instant now);

  RouteContext& route_;
  Receiver& receiver_;
  int socket_;
  std::optional<net::Watch> watch_;
  net::OverflowCount overflow_;
  /// A socket that nothing came to has dropped nothing, and a range has many such.
  bool was_read_ = false;
  bool gathers_ = false;
};

}  // namespace snaprelay::relay
