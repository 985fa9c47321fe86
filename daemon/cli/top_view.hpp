#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "cli/screen.hpp"

// What `snaprelay top` makes of the relays' reports. No I/O.
namespace snaprelay::cli {

/// Adds each session's loss, saving and rate: since `earlier`, a previous report or null, if the
/// session is in it, or else over its life.
void add_session_rates(nlohmann::json& report, const nlohmann::json* earlier);

/// The names that sort_sessions() takes.
std::vector<std::string_view> session_orders();
/// Worst first.
void sort_sessions(nlohmann::json& report, std::string_view order);

/// A summary of each relay and a row for each session, as far as there is room. The columns that
/// matter least go first, and the one that the sessions are in `order` of stays.
std::vector<std::string> draw_sessions(const nlohmann::json& report, std::string_view order,
                                       ScreenSize room);

}  // namespace snaprelay::cli
