#pragma once

#include "relay/route/evicted_clients.hpp"
#include "relay/route/intake.hpp"
#include "relay/route/overload_notice.hpp"
#include "relay/route/path_table.hpp"

namespace snaprelay::relay {

/// One worker's share of one port of a route: a listening socket and the players whose datagrams
/// come to it. A subclass says how a datagram finds its player or opens a session.
class Route : private ListenerSocket::Receiver, private Player::Owner {
 public:
  Route(WorkerContext& worker, Plan plan);
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  /// Call close_all() or export_sessions() first.
  virtual ~Route() = default;

  /// The plan has the same shared state, and so the same listener and mode.
  virtual void apply(Plan plan, Instant now);
  /// What is too slow or too rare to do for each packet.
  void housekeep(Instant now);
  void close_evicted(Instant now);
  /// Takes the datagrams that other workers have passed on.
  virtual void read_inbox(Instant /*now*/) {}
  void close_all(metrics::CloseReason reason, Instant now);
  /// Ends that player's sessions, and refuses their other names too. Returns how many.
  size_t kick(const Who& who, Instant until, Instant now);

  /// Ahead of a restart, and a few at a time, so that play goes on. False once all are prepared.
  bool prepare_some_exports(Instant now);
  /// Gives up all the sessions, for a restart. Nothing but the destructor may follow.
  void export_sessions(std::vector<SavedSession>& sessions, std::vector<net::Descriptor>& sockets,
                       Instant now);
  /// False if the session cannot go on.
  bool import_session(const SavedSession& saved, net::Descriptor socket, Instant now);
  void list(std::vector<SessionInfo>& sessions, Instant now) const;

  const Plan& plan() const { return context_.plan(); }
  const config::Route& settings() const { return context_.settings(); }
  metrics::RouteMetrics& metrics() const { return context_.metrics(); }

 protected:
  /// A session to go on with the saved one; null if that is not sound.
  virtual std::unique_ptr<session::Session> revive(const SavedSession& saved, Instant now) = 0;
  /// For a subclass that keeps an index of its own.
  virtual void on_added(Player& /*player*/) {}
  virtual void on_removed(Player& /*player*/) {}

  Player* find(const net::Path& path) const { return players_.find(path); }
  /// Now, or together with the player's other inputs if they have piled up.
  void give(Player& player, const Arrival& arrival, Instant now);
  /// Hands on what give() has put aside, before something that must not overtake it.
  void catch_up() {
    if (listener_.gathers()) dispatch_gathered();
  }
  std::vector<Player*> players() const { return players_.items(); }
  /// No other player may have the opening's path. `id` is that of an encode session.
  Player& open_player(Opening opening, std::unique_ptr<session::Session> session, Instant now,
                      link::ConnectionId id = 0);
  /// Closes a player, and keeps its place and its socket for a new session from the same address.
  /// The game server goes on hearing that from the same port.
  Opening replace(Player& player, Instant now);
  void move(Player& player, const net::Path& path, Instant now);
  void close(Player& player, metrics::CloseReason reason, Instant now) final;

  RouteContext& context() { return context_; }
  Intake& intake() { return intake_; }

 private:
  void expect(const net::ReceiveBatch& batch, size_t count) const final;
  void dispatch_gathered() final;
  size_t player_count() const final { return players_.size(); }
  void evict(Player& player, metrics::CloseReason reason, Instant now) final;
  Player& add(Opening opening, std::unique_ptr<session::Session> session, link::ConnectionId id,
              Instant now);
  std::unique_ptr<Player> remove(Player& player);

  RouteContext context_;
  ListenerSocket listener_;
  Intake intake_;
  OverloadNotice overload_{context_};
  EvictedClients evicted_;
  /// Those under earlier settings.
  uint64_t earlier_schema_misses_;
  PathTable<Player> players_;
  /// From the first call to prepare_some_exports().
  std::optional<std::vector<net::Path>> unprepared_;
  PathTable<Player> exported_;
};

}  // namespace snaprelay::relay
