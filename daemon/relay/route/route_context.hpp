#pragma once

#include "metrics/route_metrics.hpp"
#include "net/dial.hpp"
#include "net/send_batch.hpp"
#include "relay/route/link_observer.hpp"
#include "relay/route/worker_context.hpp"
#include "relay/shared/plan.hpp"
#include "relay/shared/route_log.hpp"
#include "session/session.hpp"

namespace snaprelay::relay {

/// What the parts of one route share on one worker: its settings, metrics and log, and the batches
/// in which its datagrams leave.
class RouteContext final : private net::EventLoop::Flusher {
 public:
  RouteContext(WorkerContext& worker, Plan plan);
  RouteContext(const RouteContext&) = delete;
  RouteContext& operator=(const RouteContext&) = delete;
  ~RouteContext();

  /// The plan has the same shared state, and so the same listener and mode.
  void apply(Plan plan);

  WorkerContext& worker() const { return worker_; }
  const Plan& plan() const { return plan_; }
  const config::Route& settings() const { return *plan_.settings; }
  UpstreamPool& upstreams() const { return plan_.shared->upstreams; }
  Admission& admission() const { return plan_.shared->admission; }
  metrics::RouteMetrics& metrics() const { return *metrics_; }
  WorkerShare& share() const { return plan_.shared->per_worker[worker_.index]; }
  RouteLog& log() const { return share().log; }
  bool draining() const { return worker_.draining || plan_.shared->draining(); }
  /// To make sessions with.
  const session::Context& for_sessions() const { return session_context_; }

  /// Goes out with others, before the loop next waits.
  void send_to_client(const net::Outgoing& datagram, const net::Path& path);
  /// Whoever fills it sends it, before anyone else uses it.
  net::SendBatch& upstream_batch() { return to_upstream_; }
  /// Opens a socket towards the upstream for this client.
  net::Dialled dial(const net::Address& client, const net::Address& upstream,
                    const SourcePool::Lease& source) const;
  /// For a newcomer. The port is 0 if the route has no upstream with an address.
  net::Address choose_upstream(const net::Address& client, Instant now) const {
    return upstreams().choose(client, now, plan_.port_offset);
  }

  /// What was wrong with the last token that was refused.
  std::string_view token_fault;

 private:
  void flush() override;
  void attach_metrics();
  void set_up_share();

  WorkerContext& worker_;
  Plan plan_;
  std::shared_ptr<metrics::RouteMetrics> metrics_;
  LinkObserver observer_;
  std::shared_ptr<codec::TrialCache> trials_ = std::make_shared<codec::TrialCache>();
  session::Settings session_settings_;
  session::Context session_context_{session_settings_, worker_.workspace, observer_};
  net::SendBatch to_clients_{Direction::to_client};
  net::SendBatch to_upstream_{Direction::to_server};
  bool awaits_flush_ = false;
};

}  // namespace snaprelay::relay
