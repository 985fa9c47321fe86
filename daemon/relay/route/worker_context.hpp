#pragma once

#include <atomic>
#include <functional>

#include "net/event_loop.hpp"
#include "net/receive_batch.hpp"
#include "relay/route/gathered_inputs.hpp"
#include "relay/route/memory_trimmer.hpp"
#include "relay/route/scheduler.hpp"
#include "relay/shared/kicks.hpp"
#include "relay/shared/shared_history.hpp"
#include "relay/shared/source_pool.hpp"
#include "session/overload/shed.hpp"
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
  Kicks kicks;
  /// These have one cause, however many routes and clients meet it, so each is logged once.
  std::atomic_flag warned_of_descriptors;
  std::atomic_flag warned_of_client_keys;
  std::atomic_flag warned_of_own_key;
};

/// What the routes and sessions of one worker share.
struct WorkerContext {
  SharedState& shared;
  size_t index;
  net::EventLoop loop;
  Scheduler scheduler{loop};
  net::ReceiveBatch received;
  GatheredInputs gathered;
  session::Workspace workspace;
  MemoryTrimmer trimmer{loop, workspace.link};
  /// What a backlog has just left out.
  std::vector<session::Shed> shed;
  Buffer proxy_header;
  bool started = false;
  bool draining = false;
};

}  // namespace snaprelay::relay
