#pragma once

#include "net/dial.hpp"
#include "relay/route/evicted_clients.hpp"
#include "relay/route/link_observer.hpp"
#include "relay/route/path_table.hpp"
#include "relay/route/route_log.hpp"
#include "relay/route/worker_context.hpp"
#include "relay/session/session.hpp"
#include "relay/shared/plan.hpp"

namespace snaprelay::relay {

/// One worker's share of a route: a listening socket and the sessions whose datagrams come to it.
/// A subclass says how a datagram finds or opens its session.
class Route : private net::Watch::Reader, private net::EventLoop::Flusher {
 public:
  Route(WorkerContext& worker, Plan plan);
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  /// Call close_all() or export_sessions() first.
  virtual ~Route();

  /// The plan has the same shared state, and so the same listener and mode.
  virtual void apply(Plan plan, Instant now);
  /// What is too slow or too rare to do for each packet.
  void housekeep(Instant now);
  void close_evicted(Instant now);
  void close_all(metrics::CloseReason reason, Instant now);
  /// Destroys the session.
  void close(Session& session, metrics::CloseReason reason, Instant now);

  /// Gives up all the sessions, for a restart.
  void export_sessions(std::vector<SavedSession>& sessions, std::vector<net::Descriptor>& sockets,
                       Instant now);
  /// False if the session cannot go on.
  bool import_session(const SavedSession& saved, net::Descriptor socket, Instant now);
  void list(std::vector<SessionInfo>& sessions, Instant now) const;

  const Plan& plan() const { return plan_; }
  const config::Route& settings() const { return *plan_.settings; }

  // For sessions.
  WorkerContext& worker() const { return worker_; }
  metrics::RouteMetrics& metrics() const { return *metrics_; }
  size_t session_count() const { return sessions_.size(); }
  RouteLog& log() { return log_; }
  UpstreamPool& upstreams() const { return plan_.shared->upstreams; }
  net::SendBatch& upstream_batch() { return to_upstream_; }
  void send_to_client(const net::Outgoing& datagram, const net::Path& path);
  void count_from_upstream(size_t datagrams);
  net::Dialled dial_for(const net::Address& client, const net::Address& upstream,
                        const SourcePool::Lease& source) const;

 protected:
  struct Arrival {
    Bytes datagram;
    net::Path path;
    /// Where the client sent it, if a balancer said so.
    std::optional<net::Address> destination;
  };

  virtual void dispatch(const Arrival& arrival, Instant now) = 0;
  /// Null if the saved link is not sound.
  virtual std::unique_ptr<Session> revive(Opening opening, const SavedSession& saved,
                                          Instant now) = 0;

  Session* find(const net::Path& path) const { return sessions_.find(path); }
  /// These two count and log a refusal.
  bool admits(const net::Path& path, Instant now);
  std::optional<Opening> reserve(const Arrival& arrival, Instant now);
  void turn_away(const net::Path& path, metrics::DropReason reason, Instant now, int error = 0);
  Session& adopt(std::unique_ptr<Session> session, Instant now);
  void move(Session& session, const net::Path& path, Instant now);
  link::Observer& observer() { return observer_; }

 private:
  void on_readable() override;
  void flush() override;
  void take(Arrival arrival, Instant now);
  bool unwrap(Arrival& arrival) const;
  void attach_metrics();
  net::Dialled dial_again(const net::Dialled& failed, const Admission::Slot& slot,
                          const net::Address& client, net::Address& upstream,
                          const SourcePool::Lease& source, Instant now);
  void evict_from(size_t worker, Instant now);

  WorkerContext& worker_;
  Plan plan_;
  int socket_;
  net::Watch watch_;
  std::shared_ptr<metrics::RouteMetrics> metrics_;
  LinkObserver observer_;
  RouteLog log_;
  net::SendBatch to_clients_{Direction::to_client};
  net::SendBatch to_upstream_{Direction::to_server};
  net::OverflowCount overflow_;
  EvictedClients evicted_;
  /// Since the listener was last read.
  size_t upstream_datagrams_ = 0;
  /// Those under earlier settings.
  uint64_t earlier_schema_misses_ = 0;
  bool awaits_flush_ = false;
  PathTable<Session> sessions_;
};

}  // namespace snaprelay::relay
