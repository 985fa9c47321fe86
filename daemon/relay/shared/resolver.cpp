#include "relay/shared/resolver.hpp"

#include <algorithm>
#include <condition_variable>

#include "config/sections.hpp"
#include "log/log.hpp"
#include "net/event_loop.hpp"
#include "relay/shared/quiet_thread.hpp"

namespace snaprelay::relay {
namespace {

/// A server whose name has just been published is wanted within seconds.
constexpr Duration kUnresolvedRetry = std::chrono::seconds(1);

}  // namespace

struct Resolver::Shared {
  struct Job {
    size_t route;
    size_t upstream;
    /// Null if the name is that of a waiting route's `listen`.
    std::shared_ptr<SharedRouteState> shared;
    Instant due;
    bool failing = false;
  };

  void run();
  config::HostPort& name_of(const Job& job) {
    return job.shared ? routes[job.route].upstreams[job.upstream] : routes[job.route].listen;
  }
  void add_job(Job job);
  void schedule(Job& job);
  void look_up(size_t index, std::unique_lock<std::mutex>& lock);
  /// Returns why the addresses cannot be used; empty if they now are.
  std::string accept(const Job& job, const config::HostPort& upstream);

  Lookup lookup;
  std::mutex mutex;
  std::condition_variable changed;
  /// With the latest addresses, so that a change which closes a loop can be seen.
  std::vector<config::Route> routes;
  /// Where in `routes` the waiting ones begin.
  size_t first_waiting = 0;
  bool news_of_waiting = false;
  std::vector<Job> jobs;
  /// Rises when the jobs are replaced, which voids a lookup in progress.
  uint64_t generation = 0;
  bool looking_up = false;
  bool stopping = false;
};

void Resolver::Shared::add_job(Job job) {
  const config::HostPort& name = name_of(job);
  if (!name.is_name()) return;
  job.failing = name.ips.empty();
  if (job.failing) {
    log::warning("route {}: {}; trying again until it does", routes[job.route].name, name.fault);
  }
  schedule(job);
  if (job.due != kNever) jobs.push_back(std::move(job));
}

void Resolver::Shared::schedule(Job& job) {
  Duration wait = job.shared ? routes[job.route].resolve_interval : Duration::zero();
  if (name_of(job).ips.empty() && (wait == Duration::zero() || wait > kUnresolvedRetry)) {
    wait = kUnresolvedRetry;
  }
  job.due = wait == Duration::zero() ? kNever : net::read_clock() + wait;
}

void Resolver::Shared::run() {
  std::unique_lock lock(mutex);
  while (!stopping) {
    const auto next =
        std::min_element(jobs.begin(), jobs.end(),
                         [](const Job& one, const Job& other) { return one.due < other.due; });
    if (next == jobs.end() || next->due == kNever) {
      changed.wait(lock);
    } else if (const Instant due = next->due; due > net::read_clock()) {
      changed.wait_until(lock, due);
    } else {
      look_up(next - jobs.begin(), lock);
    }
  }
}

void Resolver::Shared::look_up(size_t index, std::unique_lock<std::mutex>& lock) {
  config::HostPort upstream = name_of(jobs[index]);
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
  if (fault.empty()) fault = accept(job, upstream);
  schedule(job);
  if (!std::exchange(job.failing, !fault.empty()) && job.failing) {
    log::warning("route {}: {}; the earlier addresses stay in use", route.name, fault);
  }
}

std::string Resolver::Shared::accept(const Job& job, const config::HostPort& upstream) {
  std::vector<net::Ip>& known = name_of(job).ips;
  if (known == upstream.ips) return "";
  const std::vector<net::Ip> former = std::exchange(known, upstream.ips);
  try {
    config::check_topology(routes);
  } catch (const config::Error& error) {
    known = former;
    return error.what();
  }
  if (!job.shared) {
    news_of_waiting = true;
  } else if (job.shared->upstreams.refresh(upstream) || former.empty()) {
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

std::vector<config::Route> Resolver::take_news_of_waiting() {
  const std::lock_guard lock(shared_->mutex);
  if (!std::exchange(shared_->news_of_waiting, false)) return {};
  const auto waiting = std::span(shared_->routes).subspan(shared_->first_waiting);
  return {waiting.begin(), waiting.end()};
}

void Resolver::watch(const std::vector<Plan>& plans, const std::vector<config::Route>& waiting) {
  const std::lock_guard lock(shared_->mutex);
  ++shared_->generation;
  shared_->jobs.clear();
  shared_->routes.clear();
  shared_->news_of_waiting = false;
  for (const Plan& plan : plans) {
    if (plan.port_offset != 0) continue;
    config::Route& route = shared_->routes.emplace_back(*plan.settings);
    route.listen.port = plan.listener->address().port;
    for (size_t i = 0; i < route.upstreams.size(); ++i) {
      shared_->add_job({shared_->routes.size() - 1, i, plan.shared});
    }
  }
  shared_->first_waiting = shared_->routes.size();
  for (const config::Route& route : waiting) {
    shared_->routes.push_back(route);
    shared_->add_job({shared_->routes.size() - 1});
  }
  shared_->changed.notify_one();
  if (!shared_->jobs.empty() && !thread_.joinable()) {
    thread_ = start_quiet_thread("resolver", [shared = shared_] { shared->run(); });
  }
}

}  // namespace snaprelay::relay
