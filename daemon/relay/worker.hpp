#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "relay/route/route.hpp"

namespace snaprelay::relay {

/// A thread with its own loop, and its share of every route.
class Worker final : private net::Timer {
 public:
  Worker(SharedState& shared, size_t index);
  /// Call stop() first, on all workers: one may wake another.
  ~Worker();  // NOLINT(bugprone-exception-escape)

  void start();
  /// Leaves the routes as they are, in the hands of the caller's thread.
  void stop();
  /// Runs the task on the worker's thread if that is running, else at once.
  std::future<void> post(std::function<void()> task);
  /// These two from any thread.
  void wake() { context_.loop.wake(); }
  Instant heartbeat() const { return heartbeat_.load(std::memory_order_relaxed); }

  // The rest only inside a task, or while the thread is not running.
  /// Routes without a plan are closed.
  void apply(const std::vector<Plan>& plans);
  /// In the order of their plans.
  const std::vector<std::unique_ptr<Route>>& routes() const { return routes_; }
  void flush() { context_.loop.flush(); }
  void set_draining(bool draining) { context_.draining = draining; }

 private:
  void on_wake();
  void on_deadline(Instant now) override;

  WorkerContext context_;
  std::vector<std::unique_ptr<Route>> routes_;
  std::mutex mutex_;
  std::vector<std::packaged_task<void()>> tasks_;
  std::atomic<Instant> heartbeat_;
  std::thread thread_;
};

}  // namespace snaprelay::relay
