#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

// What `snaprelay why` makes of the relays' replies. No I/O.
namespace snaprelay::cli {

/// For each session a heading, a chart and a sentence for each episode, in lines of about
/// `columns`.
std::vector<std::string> draw_story(const nlohmann::json& report, size_t columns);

/// Such as "45 s", "12 min 5 s" or "2 h".
std::string length_of_time(double seconds);

}  // namespace snaprelay::cli
