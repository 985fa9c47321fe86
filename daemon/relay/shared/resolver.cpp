#include "relay/shared/resolver.hpp"

#include <algorithm>
#include <condition_variable>

#include "config/sections.hpp"
#include "log/log.hpp"
#include "net/event_loop.hpp"
#include "relay/shared/quiet_thread.hpp"

namespace snaprelay::relay {

struct Resolver::Shared {
  struct Job {
    size_t route;
    size_t upstream;
    std::shared_ptr<SharedRouteState> shared;
    Instant due;
    bool failing = false;
  };

  void run();
  void look_up(size_t index, std::unique_lock<std::mutex>& lock);
  /// Returns why the addresses cannot be used; empty if they now are.
  std::string accept(const Job& job, const config::HostPort& upstream);

  Lookup lookup;
  std::mutex mutex;
  std::condition_variable changed;
  /// With the latest addresses, so that a change which closes a loop can be seen.
  std::vector<config::Route> routes;
  std::vector<Job> jobs;
  /// Rises when the jobs are replaced, which voids a lookup in progress.
  uint64_t generation = 0;
  bool looking_up = false;
  bool stopping = false;
};

void Resolver::Shared::run() {
  std::unique_lock lock(mutex);
  while (!stopping) {
    const auto next =
        std::min_element(jobs.begin(), jobs.end(),
                         [](const Job& one, const Job& other) { return one.due < other.due; });
    if (next == jobs.end()) {
      changed.wait(lock);
    } else if (const Instant due = next->due; due > net::read_clock()) {
      changed.wait_until(lock, due);
    } else {
      look_up(next - jobs.begin(), lock);
    }
  }
}

void Resolver::Shared::look_up(size_t index, std::unique_lock<std::mutex>& lock) {
  config::HostPort upstream = routes[jobs[index].route].upstreams[jobs[index].upstream];
  const uint64_t started_in = generation;
  std::string fault;
  looking_up = true;
  lock.unlock();
  try {
    upstream.ips = lookup(upstream);
  } catch (const std::exception& error) {
    fault = error.what();
  }
  lock.lock();
  looking_up = false;
  if (generation != started_in) return;

  Job& job = jobs[index];
  const config::Route& route = routes[job.route];
  job.due = net::read_clock() + route.resolve_interval;
  if (fault.empty()) fault = accept(job, upstream);
  if (!std::exchange(job.failing, !fault.empty()) && job.failing) {
    log::warning("route {}: {}; the earlier addresses stay in use", route.name, fault);
  }
}

std::string Resolver::Shared::accept(const Job& job, const config::HostPort& upstream) {
  std::vector<net::Ip>& known = routes[job.route].upstreams[job.upstream].ips;
  if (known == upstream.ips) return "";
  const std::vector<net::Ip> former = std::exchange(known, upstream.ips);
  try {
    config::check_topology(routes);
  } catch (const config::Error& error) {
    known = former;
    return error.what();
  }
  if (job.shared->upstreams.refresh(upstream)) {
    std::string addresses;
    for (const net::Ip& ip : known) addresses += " " + ip.text();
    log::info("route {}: upstream {} is now at{}", routes[job.route].name, upstream.text(),
              addresses);
  }
  return "";
}

Resolver::Resolver(Lookup lookup) : shared_(std::make_shared<Shared>()) {
  shared_->lookup = std::move(lookup);
}

Resolver::~Resolver() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(shared_->mutex);
  shared_->stopping = true;
  ++shared_->generation;
  shared_->changed.notify_one();
  if (shared_->looking_up) {
    thread_.detach();
  } else {
    lock.unlock();
    thread_.join();
  }
}

void Resolver::watch(const std::vector<Plan>& plans) {
  const std::lock_guard lock(shared_->mutex);
  ++shared_->generation;
  shared_->jobs.clear();
  shared_->routes.clear();
  for (const Plan& plan : plans) {
    config::Route& route = shared_->routes.emplace_back(*plan.settings);
    route.listen.port = plan.listener->address().port;
    for (size_t i = 0; i < route.upstreams.size(); ++i) {
      if (!route.upstreams[i].is_name() || route.resolve_interval == Duration::zero()) continue;
      shared_->jobs.push_back(
          {shared_->routes.size() - 1, i, plan.shared, net::read_clock() + route.resolve_interval});
    }
  }
  shared_->changed.notify_one();
  if (!shared_->jobs.empty() && !thread_.joinable()) {
    thread_ = start_quiet_thread("resolver", [shared = shared_] { shared->run(); });
  }
}

}  // namespace snaprelay::relay
