#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace snaprelay::cli {

/// A heading, and a row for each of the first `shown` sessions, with the columns that fit `width`.
/// The column that shows their `order` is among the last to go.
void append_session_table(std::vector<std::string>& lines, const nlohmann::json& sessions,
                          size_t shown, std::string_view order, size_t width);

}  // namespace snaprelay::cli
