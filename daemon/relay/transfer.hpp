#pragma once

#include "relay/relay.hpp"
#include "relay/worker.hpp"

// How routes leave one set of workers and join another. service/restart carries them in between.
namespace snaprelay::relay {

/// The workers must have stopped.
std::vector<ExportedRoute> export_routes(const std::vector<Plan>& plans,
                                         std::span<const std::unique_ptr<Worker>> workers);

/// Puts exported routes to use. Whatever of them is damaged or no longer wanted is closed.
class RouteImport {
 public:
  RouteImport(std::vector<ExportedRoute> routes, const config::Settings& settings, size_t workers);

  std::span<const HeldListener> listeners() const { return listeners_; }
  /// Gives each session to the worker that its datagrams will reach, and returns how many go on.
  size_t restore(const std::vector<Plan>& plans, std::span<const std::unique_ptr<Worker>> workers);

 private:
  struct Wanted {
    ExportedRoute route;
    const net::Listener* listener;
    size_t former_workers;
  };

  std::vector<HeldListener> listeners_;
  std::vector<Wanted> wanted_;
  size_t exported_sessions_ = 0;
};

}  // namespace snaprelay::relay
