#include "relay/relay.hpp"

#include "metrics/registry.hpp"
#include "relay/announcements.hpp"
#include "relay/capacity.hpp"
#include "relay/shared/resolver.hpp"
#include "relay/transfer.hpp"

namespace snaprelay::relay {

struct Relay::Parts {
  Parts(metrics::Registry& registry, size_t worker_count)
      : shared{registry, worker_count, [this](size_t worker) { workers[worker]->wake(); }} {
    for (size_t i = 0; i < worker_count; ++i)
      workers.push_back(std::make_unique<Worker>(shared, i));
  }
  ~Parts() { stop_workers(); }

  void stop_workers() {
    for (const auto& worker : workers) worker->stop();
  }

  /// Runs the task on all the workers at once, and waits for them.
  void on_workers(const std::function<void(Worker&, size_t index)>& task) const {
    std::vector<std::future<void>> results;
    results.reserve(workers.size());
    for (size_t i = 0; i < workers.size(); ++i) {
      results.push_back(workers[i]->post([&, i] { task(*workers[i], i); }));
    }
    for (const std::future<void>& result : results) result.wait();
    for (std::future<void>& result : results) result.get();
  }

  void distribute() const {
    on_workers([this](Worker& worker, size_t) { worker.apply(plans); });
  }

  void limit_history(const history::Limits& limits) {
    shared.history.with([&limits](history::Archive& archive) { archive.set_limits(limits); });
  }

  void adopt(const std::vector<config::Route>& routes, std::span<const HeldListener> held) {
    std::vector<Plan> next = make_plans(routes, workers.size(), held, plans);
    for (const Plan& plan : next) capacity.check_buffer(*plan.settings, commit(plan));
    const std::vector<Plan> former = std::exchange(plans, std::move(next));
    waiting.clear();
    std::copy_if(routes.begin(), routes.end(), std::back_inserter(waiting),
                 [](const config::Route& route) { return count_ports(route) == 0; });
    distribute();
    announce_changes(former, plans);
    resolver.watch(plans, waiting);
    capacity.check_descriptors(routes, workers.size());
  }

  void replace_routes(std::vector<config::Route> routes) {
    std::vector<HeldListener> held;
    held.reserve(plans.size());
    for (const Plan& plan : plans) {
      held.push_back(
          {plan.settings->name, wanted_address(*plan.settings, plan.port_offset), plan.listener});
    }
    for (config::Route& route : routes) {
      if (count_ports(route) > 0) continue;
      // A name that has stopped resolving keeps its address.
      for (const Plan& plan : plans) {
        if (plan.settings->listen.host == route.listen.host)
          route.listen.ips = plan.settings->listen.ips;
      }
    }
    adopt(routes, held);
  }

  /// One plan for each route.
  std::vector<const Plan*> first_ports() const {
    std::vector<const Plan*> firsts;
    for (const Plan& plan : plans) {
      if (plan.port_offset == 0) firsts.push_back(&plan);
    }
    return firsts;
  }

  void open_waiting_routes() {
    std::vector<config::Route> routes = resolver.take_news_of_waiting();
    if (routes.empty()) return;
    for (const Plan* plan : first_ports()) routes.push_back(*plan->settings);
    try {
      replace_routes(std::move(routes));
    } catch (const config::Error& error) {
      log::error("{}; mend that and reload", error.what());
    }
  }

  void end_overdue_drains(Instant now) const {
    for (const Plan* plan : first_ports()) {
      if (now < plan->shared->drain_deadline.load() || plan->shared->admission.size() == 0)
        continue;
      on_workers([plan, now](Worker& worker, size_t) {
        for (const auto& route : worker.routes()) {
          if (route->plan().shared == plan->shared)
            route->close_all(metrics::CloseReason::drained, now);
        }
      });
    }
  }

  SharedState shared;
  std::vector<Plan> plans;
  /// Routes whose `listen` has not resolved.
  std::vector<config::Route> waiting;
  CapacityWarnings capacity;
  std::vector<std::unique_ptr<Worker>> workers;
  Resolver resolver;
};

Relay::Relay(const config::Settings& settings, metrics::Registry& registry,
             std::vector<ExportedRoute> imported) {
  const size_t workers = count_workers(settings);
  raise_descriptor_limit();
  RouteImport importer(std::move(imported), settings, workers);
  parts_ = std::make_unique<Parts>(registry, workers);
  parts_->adopt(settings.routes, importer.listeners());
  parts_->limit_history(settings.history);
  registry.service.workers.set(static_cast<int64_t>(workers));
  registry.service.sessions_restored.add(importer.restore(parts_->plans, parts_->workers));
}

Relay::~Relay() = default;

void Relay::start() {
  for (const auto& worker : parts_->workers) worker->start();
}

void Relay::reload(const config::Settings& settings) {
  parts_->replace_routes(settings.routes);
  parts_->limit_history(settings.history);
  if (const size_t wanted = count_workers(settings); wanted != worker_count()) {
    log::warning("workers stays at {}: changing it to {} needs a restart", worker_count(), wanted);
  }
}

bool Relay::set_impairment(std::string_view route, const config::Impairment& impairment) {
  std::shared_ptr<config::Route> changed;
  bool was_active = false;
  for (Plan& plan : parts_->plans) {
    if (plan.settings->name != route) continue;
    if (!changed) {
      changed = std::make_shared<config::Route>(*plan.settings);
      was_active = std::exchange(changed->impairment, impairment).active();
    }
    plan.settings = changed;
  }
  if (!changed) return false;
  parts_->distribute();
  announce_impairment(*changed, was_active);
  return true;
}

std::optional<size_t> Relay::drain_route(std::string_view route, Instant deadline) {
  for (const Plan* plan : parts_->first_ports()) {
    if (plan->settings->name != route) continue;
    plan->shared->drain_deadline = deadline;
    return plan->shared->admission.size();
  }
  return std::nullopt;
}

size_t Relay::kick(const Who& who, Duration refuse_for) {
  const Instant until = net::read_clock() + refuse_for;
  parts_->shared.kicks.begin(who, until, net::read_clock());
  std::atomic<size_t> ended = 0;
  parts_->on_workers([&](Worker& worker, size_t) {
    for (const auto& route : worker.routes()) ended += route->kick(who, until, net::read_clock());
  });
  return ended;
}

void Relay::housekeep() {
  parts_->open_waiting_routes();
  parts_->end_overdue_drains(net::read_clock());
}

void Relay::set_draining(bool draining) {
  parts_->on_workers([draining](Worker& worker, size_t) { worker.set_draining(draining); });
}

std::vector<RouteInfo> Relay::route_info() const {
  std::vector<RouteInfo> routes;
  for (const Plan* plan : parts_->first_ports()) {
    const config::Route& route = *plan->settings;
    const SharedRouteState& shared = *plan->shared;
    routes.push_back({route.name, route.mode, plan->listener->address(), shared.admission.size(),
                      route.impairment, describe_listen(*plan), describe_upstreams(route),
                      shared.upstreams.refusing(net::read_clock()), shared.upstreams.unresolved(),
                      shared.admission.sessions_by_key(), shared.draining()});
  }
  for (const config::Route& route : parts_->waiting) {
    routes.push_back({.name = route.name,
                      .mode = route.mode,
                      .ports = route.listen.text(),
                      .upstreams = describe_upstreams(route),
                      .unresolved = {route.listen.host}});
  }
  return routes;
}

size_t Relay::session_count() const {
  size_t count = 0;
  for (const Plan* plan : parts_->first_ports()) count += plan->shared->admission.size();
  return count;
}

std::vector<SessionInfo> Relay::session_info() const {
  std::vector<std::vector<SessionInfo>> shares(worker_count());
  parts_->on_workers([&shares](Worker& worker, size_t index) {
    for (const auto& route : worker.routes()) route->list(shares[index], net::read_clock());
  });
  std::vector<SessionInfo> sessions;
  for (const auto& share : shares) sessions.insert(sessions.end(), share.begin(), share.end());
  return sessions;
}

PlayerStory Relay::story(const Who& who, Instant since) const {
  return parts_->shared.history.story(who, since);
}

size_t Relay::worker_count() const { return parts_->shared.workers; }

std::vector<Instant> Relay::heartbeat() const {
  std::vector<Instant> beats;
  for (const auto& worker : parts_->workers) beats.push_back(worker->heartbeat());
  return beats;
}

void Relay::stop() { parts_.reset(); }

void Relay::prepare_export() {
  for (std::atomic<bool> more = true; more.exchange(false);) {
    parts_->on_workers([&more](Worker& worker, size_t) {
      for (const auto& route : worker.routes()) {
        if (route->prepare_some_exports(net::read_clock())) return more.store(true);
      }
    });
  }
}

std::vector<ExportedRoute> Relay::stop_and_export() {
  parts_->stop_workers();
  return export_routes(parts_->plans, parts_->workers);
}

}  // namespace snaprelay::relay
