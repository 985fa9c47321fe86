#pragma once

#include <functional>

#include "net/event_loop.hpp"
#include "net/receive_batch.hpp"
#include "relay/shared/shared_history.hpp"
#include "relay/route/scheduler.hpp"
#include "relay/shared/source_pool.hpp"
#include "session/workspace.hpp"

namespace snaprelay::metrics {
class Registry;
}

namespace snaprelay::relay {

/// What all the workers of a relay have in common.
struct SharedState {
  metrics::Registry& registry;
  size_t workers;
  /// Makes a worker look for sessions that were evicted. Any thread may call it.
  std::function<void(size_t worker)> wake;
  SourcePool sources;
  SharedHistory history;
};

/// What the routes and sessions of one worker share.
struct WorkerContext {
  SharedState& shared;
  size_t index;
  net::EventLoop loop;
  Scheduler scheduler{loop};
  net::ReceiveBatch received;
  session::Workspace workspace;
  Buffer proxy_header;
  bool started = false;
  bool draining = false;
};

}  // namespace snaprelay::relay
