#pragma once

#include "relay/route/player_history.hpp"
#include "relay/route/player_identity.hpp"
#include "relay/route/route_context.hpp"
#include "relay/route/saved_session.hpp"
#include "relay/route/session_info.hpp"
#include "relay/route/upstream_reader.hpp"
#include "relay/route/work_budget.hpp"

namespace snaprelay::relay {

/// What a route has set aside for a new session.
struct Opening {
  net::Path path;
  net::Origin origin;
  Admission::Slot slot;
  Dialling dialling;
};

/// A session, with all that ties it to this machine: the client's path, the upstream socket, a
/// timer and a place within the route's limits. It gives the session datagrams and the time, and
/// carries out what the session returns.
class Player final : private net::Timer,
                     private net::Watch::Reader,
                     private UpstreamReader::Sink,
                     public Admission::Holder {
 public:
  class Owner {
   public:
    /// Destroys the player.
    virtual void close(Player& player, metrics::CloseReason reason, Instant now) = 0;
    virtual void evict(Player& player, metrics::CloseReason reason, Instant now) = 0;
    virtual size_t player_count() const = 0;

   protected:
    ~Owner() = default;
  };

  /// `id` is that of an encode session, and otherwise 0. Call schedule() once it is set up.
  Player(RouteContext& route, Owner& owner, Opening opening,
         std::unique_ptr<session::Session> session, link::ConnectionId id, Instant now);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player();

  void prefetch_session() const;
  /// With `more`, the caller has another to give at once, and what they cause is sent together.
  void from_client(Bytes datagram, Instant arrived_at, Instant now, bool more = false);
  /// Carries out what a call to session() returned, and schedules the session's next deadline.
  void conclude(const session::Outcome& outcome, Instant now);
  void schedule(Instant now);
  /// Its next deadline is this one, unless a datagram comes first.
  void rest_until(Instant until);
  /// Writes the join record, once. Until the session has settled, only within the log's allowance.
  void announce(Instant now);

  /// Whether the client may have more of the worker's time; if not, that is counted.
  bool within_work_budget(Instant now);
  void charge_work(Instant began);

  /// The route's settings have changed; these are the former ones.
  void reconfigure(const config::Route& before, const session::Settings& session_before,
                   Instant now);
  /// The last call before the owner destroys it, unless it was exported.
  void finish(metrics::CloseReason reason, Instant now);

  /// It has lost its place. Its owner, which may serve another port than the caller, destroys it.
  void leave_as_evicted(Instant now) { owner_.evict(*this, slot_.eviction_reason(), now); }

  /// After finish(): gives up what a successor needs.
  Opening vacate() { return {path_, origin_, std::move(slot_), upstream_.vacate()}; }

  /// Ahead of a restart: records its totals, and keeps no history from here on.
  void prepare_export(Instant now);
  /// For a restart. It sends what waits; nothing may be sent after it.
  SavedSession export_state(Instant now);
  net::Descriptor release_socket() { return upstream_.release(); }

  session::Session& session() const { return *session_; }
  SessionInfo info(Instant now) const;
  link::ConnectionId id() const { return id_; }
  /// False until a token has been proved.
  bool has_upstream() const { return upstream_.is_open(); }
  bool has_own_source() const { return upstream_.has_own_source(); }
  /// It has no link, though its route is an encode route.
  bool is_plain_client() const {
    return id_ == 0 && route_.settings().mode == config::Mode::encode;
  }
  const net::Path& path() const { return path_; }
  void set_path(const net::Path& path, Instant now);

 private:
  void on_readable() override;
  void on_error() override { upstream_.read_errors(route_.worker().loop.tick()); }
  void on_deadline(Instant now) override;
  void apply(const session::Outcome& outcome, Instant now) override;
  void conclude(Instant now) override;
  bool awaits_acks(Instant now);
  void send(const session::Datagram& datagram);
  void report_link_trouble(const session::Outcome& outcome, Instant now);
  void identify(Instant now);
  void start_history(Instant now);
  void start_impairment(Instant now);

  RouteContext& route_;
  Owner& owner_;
  net::Path path_;
  /// What the upstream is told, which stays when the client's address changes.
  net::Origin origin_;
  Admission::Slot slot_;
  UpstreamSocket upstream_;
  std::unique_ptr<session::Session> session_;
  PlayerIdentity identity_{route_, slot_, upstream_, origin_.source};
  /// From its first event as a settled session.
  std::unique_ptr<PlayerHistory> history_;
  UpstreamReader reader_;
  WorkBudget work_;
  Instant scheduled_for_ = kNever;
  /// The turn of the loop in which its deadline was first found late.
  std::optional<uint32_t> late_in_turn_;
  link::ConnectionId id_;
  bool announced_;
  bool handed_over_ = false;
};

}  // namespace snaprelay::relay
