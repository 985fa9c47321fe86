#pragma once

#include "config/settings.hpp"

// What the machine allows the relay.
namespace snaprelay::relay {

/// `workers`, with `auto` worked out.
size_t count_workers(const config::Settings& settings);

/// As far as allowed.
void raise_descriptor_limit();
/// Warns if `max_sessions` needs more descriptors than there are.
void check_descriptor_limit(const config::Settings& settings, size_t workers);

}  // namespace snaprelay::relay
