#pragma once

#include "impair/decider.hpp"
#include "net/timer_queue.hpp"
#include "relay/relay.hpp"
#include "relay/route/saved_session.hpp"
#include "relay/session/delay_queue.hpp"
#include "relay/session/upstream_socket.hpp"
#include "relay/shared/admission.hpp"

namespace snaprelay::relay {

/// What a route has set aside for a new session.
struct Opening {
  net::Path path;
  net::Origin origin;
  Admission::Slot slot;
  Dialling dialling;
};

/// One client of a route: its upstream socket, its impairment and its deadlines. A subclass says
/// what happens to a datagram between the two sockets.
///
/// One of the two sides is the *network*, where impairment applies: the coded link's, or on a
/// forward route the client's.
class Session : private net::Timer, private net::Watch::Reader {
 public:
  /// Until it has carried this many frames, it may be just a server browser's query.
  static constexpr uint64_t kSettlingFrames = 8;
  static constexpr Duration kUnsettledIdleTimeout = std::chrono::seconds(5);

  Session(Route& route, Opening opening, Instant now);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session();

  void from_client(Bytes datagram, Instant now);

  /// The route's settings have changed; `before` are the former ones.
  virtual void reconfigure(const config::Route& before, Instant now);
  /// The last call before the route destroys it, unless it was saved.
  virtual void finish(metrics::CloseReason reason, Instant now);

  /// For a restart: sends what waits in the delay queue.
  void hurry(Instant now);
  /// Nothing may be sent after these.
  virtual SavedSession save(Instant now) const;
  net::Descriptor release_socket() { return upstream_.release(); }
  void resume(const SavedSession& saved, Instant now);

  virtual SessionInfo info(Instant now) const;
  const net::Path& path() const { return path_; }
  void set_path(const net::Path& path, Instant now);
  /// The game's datagrams, both ways.
  uint64_t frames() const { return frames_; }
  void count_frames(uint64_t frames);
  /// Enters its deadline in the worker's timers.
  void schedule();

 protected:
  /// A datagram that travels this way, after impairment.
  virtual void handle(Direction direction, Bytes datagram, Instant now) = 0;
  /// For a subclass with deadlines of its own.
  virtual Instant next_deadline() const { return kNever; }
  virtual void advance(Instant /*now*/) {}
  virtual bool peer_has_left() const { return false; }

  /// Through impairment, if that way is the network.
  void send(Direction direction, const net::Outgoing& datagram, Instant now);
  /// Straight to the socket.
  void transmit(Direction direction, const net::Outgoing& datagram);
  /// To the socket at a later time. False if the delay queue is full.
  bool transmit_at(Instant release, Direction direction, const net::Outgoing& datagram);
  /// Counts a game's datagram, which also keeps the session alive.
  void carry(Direction direction, Bytes frame, Instant now);
  /// Every event ends with this.
  void conclude(Instant now);
  void drop(metrics::DropReason reason);

  /// Whether `max_packets_per_second` allows the client one more; if not, that is counted.
  bool within_packet_rate(Instant now);
  void charge_packet(Instant now) { packets_.take(now); }

  Route& route() const { return route_; }
  /// The way that datagrams from the network travel.
  Direction inbound() const { return inbound_; }

 private:
  struct Impaired {
    impair::Decider inbound;
    impair::Decider outbound;
  };

  void on_readable() override;
  void on_deadline(Instant now) override;
  void receive(Direction direction, Bytes datagram, Instant now);
  void impair(Direction direction, const net::Outgoing& datagram, Instant now);
  void pass_at(Instant release, Direction direction, const net::Outgoing& datagram, Instant now);
  bool hold(const DelayQueue::Ticket& ticket, Bytes bytes);
  void release_next(Instant now);
  void start_impairment(Instant now);
  Instant idle_deadline() const;

  Route& route_;
  net::Path path_;
  /// What the upstream is told, which stays when the client's address changes.
  net::Origin origin_;
  Admission::Slot slot_;
  UpstreamSocket upstream_;
  TokenBucket packets_;
  std::unique_ptr<Impaired> impaired_;
  DelayQueue delayed_;
  Instant opened_at_;
  Instant active_at_;
  /// Set once it is over but for what its delay queue holds.
  Instant closing_at_ = kNever;
  Instant scheduled_for_ = kNever;
  uint64_t frames_ = 0;
  uint64_t drops_ = 0;
  Direction inbound_;
};

}  // namespace snaprelay::relay
