#pragma once

#include "relay/shared/plan.hpp"

// What the log says when routes change.
namespace snaprelay::relay {

void announce_changes(const std::vector<Plan>& former, const std::vector<Plan>& plans);
void announce_impairment(const config::Route& route, bool was_active);
/// For a route without `upstream`, it says what tokens may name.
std::vector<std::string> describe_upstreams(const config::Route& route);
/// With the port that the system chose, if the settings said 0.
std::string describe_listen(const Plan& first_port);

}  // namespace snaprelay::relay
