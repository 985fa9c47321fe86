#include "relay/relay.hpp"

#include "metrics/registry.hpp"
#include "relay/capacity.hpp"
#include "relay/shared/resolver.hpp"
#include "relay/transfer.hpp"

namespace snaprelay::relay {
namespace {

void announce_route(const Plan& plan) {
  const config::Route& route = *plan.settings;
  std::string upstreams;
  for (const config::HostPort& upstream : route.upstreams) {
    upstreams += (upstreams.empty() ? "" : ", ") + upstream.text();
  }
  log::info("route {}: {} from {} to {}", route.name, name(route.mode),
            plan.listener->address().text(), upstreams);
}

void announce_impairment(const config::Route& route, bool was_active) {
  if (route.impairment.active()) {
    log::warning("route {}: impairment is active: {}", route.name, describe(route.impairment));
  } else if (was_active) {
    log::info("route {}: impairment is off", route.name);
  }
}

/// `former` is null for a new route.
void announce_changes(const Plan& plan, const Plan* former) {
  const config::Route& route = *plan.settings;
  if (former == nullptr || former->settings->name != route.name ||
      former->settings->upstreams != route.upstreams) {
    announce_route(plan);
  }
  announce_impairment(route, former != nullptr && former->settings->impairment.active());
}

const Plan* same_route(const Plan& plan, const std::vector<Plan>& others) {
  for (const Plan& other : others) {
    if (other.shared == plan.shared) return &other;
  }
  return nullptr;
}

}  // namespace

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
    on_workers([this](Worker& worker, size_t) {
      worker.apply(plans, metrics::CloseReason::route_removed);
    });
  }

  void limit_history(const history::Limits& limits) {
    shared.history.with([&limits](history::Archive& archive) { archive.set_limits(limits); });
  }

  void adopt(std::vector<Plan> next) {
    resolver.watch(next);
    for (const Plan& plan : next) commit(plan);
    const std::vector<Plan> former = std::exchange(plans, std::move(next));
    distribute();
    for (const Plan& plan : former) {
      if (same_route(plan, plans) == nullptr) log::info("route {}: removed", plan.settings->name);
    }
    for (const Plan& plan : plans) announce_changes(plan, same_route(plan, former));
  }

  SharedState shared;
  std::vector<Plan> plans;
  std::vector<std::unique_ptr<Worker>> workers;
  Resolver resolver;
};

Relay::Relay(const config::Settings& settings, metrics::Registry& registry,
             std::vector<ExportedRoute> imported) {
  const size_t workers = count_workers(settings);
  raise_descriptor_limit();
  RouteImport importer(std::move(imported), settings, workers);
  std::vector<Plan> plans = make_plans(settings, workers, importer.listeners(), {});
  parts_ = std::make_unique<Parts>(registry, workers);
  parts_->adopt(std::move(plans));
  parts_->limit_history(settings.history);
  check_descriptor_limit(settings, workers);
  registry.service.workers.set(static_cast<int64_t>(workers));
  registry.service.sessions_restored.add(importer.restore(parts_->plans, parts_->workers));
}

Relay::~Relay() = default;

void Relay::start() {
  for (const auto& worker : parts_->workers) worker->start();
}

void Relay::reload(const config::Settings& settings) {
  std::vector<HeldListener> held;
  for (const Plan& plan : parts_->plans) {
    held.push_back({plan.settings->name, wanted_address(*plan.settings), plan.listener});
  }
  parts_->adopt(make_plans(settings, worker_count(), held, parts_->plans));
  parts_->limit_history(settings.history);
  check_descriptor_limit(settings, worker_count());
  if (const size_t wanted = count_workers(settings); wanted != worker_count()) {
    log::warning("workers stays at {}: changing it to {} needs a restart", worker_count(), wanted);
  }
}

bool Relay::set_impairment(std::string_view route, const config::Impairment& impairment) {
  for (Plan& plan : parts_->plans) {
    if (plan.settings->name != route) continue;
    auto changed = std::make_shared<config::Route>(*plan.settings);
    const bool was_active = std::exchange(changed->impairment, impairment).active();
    plan.settings = changed;
    parts_->distribute();
    announce_impairment(*changed, was_active);
    return true;
  }
  return false;
}

void Relay::set_draining(bool draining) {
  parts_->on_workers([draining](Worker& worker, size_t) { worker.set_draining(draining); });
}

std::vector<RouteInfo> Relay::route_info() const {
  std::vector<RouteInfo> routes;
  for (const Plan& plan : parts_->plans) {
    routes.push_back({plan.settings->name, plan.settings->mode, plan.listener->address(),
                      plan.shared->admission.size(), plan.settings->impairment});
  }
  return routes;
}

size_t Relay::session_count() const {
  size_t count = 0;
  for (const Plan& plan : parts_->plans) count += plan.shared->admission.size();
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

std::vector<ExportedRoute> Relay::stop_and_export() {
  parts_->stop_workers();
  std::vector<ExportedRoute> routes = export_routes(parts_->plans, parts_->workers);
  stop();
  return routes;
}

}  // namespace snaprelay::relay
