#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

// What `status` and `top` make of a relay's report on its routes. No I/O.
namespace snaprelay::cli {

/// A heading, and a row for each route.
void append_route_table(std::vector<std::string>& lines, const nlohmann::json& relay);
/// A heading, and at most `max_lines` more: routes in trouble first, then the busiest.
void append_route_summary(std::vector<std::string>& lines, const nlohmann::json& relay,
                          size_t max_lines);

}  // namespace snaprelay::cli
