#pragma once

#include "config/settings.hpp"

// What the machine allows the relay.
namespace snaprelay::relay {

/// `workers`, with `auto` worked out.
size_t count_workers(const config::Settings& settings);

/// As far as allowed.
void raise_descriptor_limit();

/// The machine's limits are the same for every route and reload, so each is warned of once.
class CapacityWarnings {
 public:
  void check_buffer(const config::Route& route, size_t granted_bytes);
  void check_descriptors(const std::vector<config::Route>& routes, size_t workers);

 private:
  bool of_buffers_ = false;
  bool of_descriptors_ = false;
};

}  // namespace snaprelay::relay
