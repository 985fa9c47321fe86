#include "relay/worker.hpp"

#include <map>

#include "relay/relay.hpp"
#include "relay/route/encode_route.hpp"
#include "relay/route/plain_route.hpp"
#include "relay/shared/quiet_thread.hpp"

namespace snaprelay::relay {

Worker::Worker(SharedState& shared, size_t index)
    : context_{shared, index,
               net::EventLoop([this] { on_wake(); },
                              [this] {
                                const bool waiting = context_.scheduler.end_turn();
                                context_.workspace.link.codecs.start_turn(waiting);
                                return waiting;
                              })},
      heartbeat_(net::read_clock()) {
  context_.loop.timers().set(*this, net::read_clock());
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if libuv refuses a socket that was just opened.
Worker::~Worker() {
  const Instant now = context_.loop.tick();
  for (const auto& route : routes_) route->close_all(metrics::CloseReason::shutdown, now);
}

void Worker::start() {
  context_.started = true;
  context_.scheduler.start(net::read_clock());
  thread_ = start_quiet_thread("worker-" + std::to_string(context_.index),
                               [this] { context_.loop.run(); });
}

void Worker::stop() {
  if (!thread_.joinable()) return;
  post([this] { context_.loop.stop(); });
  thread_.join();
}

std::future<void> Worker::post(std::function<void()> task) {
  std::packaged_task<void()> packaged(std::move(task));
  std::future<void> done = packaged.get_future();
  if (thread_.joinable()) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(packaged));
    wake();
  } else {
    packaged();
  }
  return done;
}

void Worker::on_wake() {
  std::vector<std::packaged_task<void()>> tasks;
  {
    const std::lock_guard lock(mutex_);
    tasks.swap(tasks_);
  }
  const Instant now = context_.loop.tick();
  for (const auto& route : routes_) {
    if (route->plan().port_offset == 0) route->close_evicted(now);
    route->read_inbox(now);
  }
  for (auto& task : tasks) task();
}

void Worker::on_deadline(Instant now) {
  heartbeat_.store(now, std::memory_order_relaxed);
  for (const auto& route : routes_) route->housekeep(now);
  context_.workspace.link.free_unused_spares(now);
  context_.shared.history.with([now](history::Archive& archive) { archive.expire(now); });
  constexpr Duration kStep = PlayerHistory::kGrid;
  static_assert(kStep < Relay::kHeartbeatInterval);
  context_.loop.timers().set(*this, now - now.time_since_epoch() % kStep + kStep);
}

void Worker::apply(const std::vector<Plan>& plans) {
  const Instant now = context_.loop.tick();
  std::vector<std::unique_ptr<Route>> next(plans.size());
  std::map<const net::Listener*, size_t> places;
  for (size_t i = 0; i < plans.size(); ++i) places[plans[i].listener.get()] = i;
  // Those that go, go first: a new route may have the socket of an old one.
  for (std::unique_ptr<Route>& route : routes_) {
    const auto kept = places.find(route->plan().listener.get());
    if (kept == places.end() || plans[kept->second].shared != route->plan().shared) {
      route->close_all(metrics::CloseReason::route_removed, now);
      route.reset();
    } else {
      next[kept->second] = std::move(route);
    }
  }
  for (size_t i = 0; i < plans.size(); ++i) {
    if (next[i]) {
      next[i]->apply(plans[i], now);
    } else if (plans[i].settings->mode == config::Mode::encode) {
      next[i] = std::make_unique<EncodeRoute>(context_, plans[i]);
    } else {
      next[i] = std::make_unique<PlainRoute>(context_, plans[i]);
    }
  }
  routes_ = std::move(next);
}

}  // namespace snaprelay::relay
