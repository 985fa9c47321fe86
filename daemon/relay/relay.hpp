#pragma once

#include <map>
#include <memory>

#include "config/settings.hpp"
#include "net/address.hpp"
#include "net/descriptor.hpp"
#include "relay/route/saved_session.hpp"
#include "relay/route/session_info.hpp"
#include "relay/shared/shared_history.hpp"

namespace snaprelay::metrics {
class Registry;
}

namespace snaprelay::relay {

/// One port of a stopped route, with all that another relay needs so that every session goes on. It
/// holds link keys and counters, and must be used at most once. A socket that was lost on the way
/// is empty.
struct ExportedRoute {
  std::string name;
  config::Mode mode = config::Mode::forward;
  /// As configured, so the port may be 0.
  net::Address listen;
  /// In the order of their SO_REUSEPORT group.
  std::vector<net::Descriptor> listeners;
  std::vector<SavedSession> sessions;
  /// One for each of `sessions`.
  std::vector<net::Descriptor> session_sockets;
};

struct RouteInfo {
  std::string name;
  config::Mode mode = config::Mode::forward;
  /// With the port that the system chose, if the settings said 0.
  net::Address listen;
  size_t sessions = 0;
  /// The one in force, which set_impairment() may have changed.
  config::Impairment impairment;
  /// `listen` as text, with the end of its range.
  std::string ports;
  std::vector<std::string> upstreams;
  std::vector<net::Address> refusing;
  /// Host names without an address.
  std::vector<std::string> unresolved;
  std::map<std::string, size_t> sessions_by_key;
  bool draining = false;
};

/// The data plane: every route, served by worker threads that block all signals.
///
/// Call it from one thread at a time. Calls that involve the workers wait for one turn of their
/// loops; route_info(), session_count() and heartbeat() never wait for a worker.
class Relay {
 public:
  /// Binds every route, or throws one line that says why not. Nothing is read or sent until
  /// start(). Whatever of `imported` cannot be used is logged and left out.
  Relay(const config::Settings& settings, metrics::Registry& registry,
        std::vector<ExportedRoute> imported = {});
  /// Stops.
  ~Relay();

  void start();

  /// Applies all of the settings, or throws and changes nothing. A route keeps its sessions while
  /// its port and `mode` stay. `workers` is not changed, and a warning says so.
  void reload(const config::Settings& settings);
  /// Until the next reload. False if there is no such route.
  bool set_impairment(std::string_view route, const config::Impairment& impairment);
  /// While draining, newcomers are refused.
  void set_draining(bool draining);
  /// The same for one route, whose sessions end at the deadline; kNever cancels it. Returns how
  /// many it has, or nothing if there is no such route.
  std::optional<size_t> drain_route(std::string_view route, Instant deadline);
  /// Returns how many sessions that ended.
  size_t kick(const Who& who, Duration refuse_for);
  /// Call it a few times a second.
  void housekeep();

  std::vector<RouteInfo> route_info() const;
  size_t session_count() const;
  std::vector<SessionInfo> session_info() const;
  /// The history of this player's sessions from `since` on. It waits for no worker's turn.
  PlayerStory story(const Who& who, Instant since) const;
  size_t worker_count() const;
  /// When each worker's loop last turned. An idle one turns at least every kHeartbeatInterval.
  std::vector<Instant> heartbeat() const;
  static constexpr Duration kHeartbeatInterval = std::chrono::milliseconds(500);

  /// Ends every session and joins the workers. Nothing but the destructor may follow.
  void stop();
  /// Does what it can of stop_and_export() while the workers still run, such as logging totals.
  void prepare_export();
  /// Like stop(), but what is waiting in delay queues is sent and the sessions are left to the
  /// next process. Their memory is freed only by the destructor.
  std::vector<ExportedRoute> stop_and_export();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace snaprelay::relay
