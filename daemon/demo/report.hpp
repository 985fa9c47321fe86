#pragma once

#include "demo/match.hpp"

namespace snaprelay::demo {

/// Always the same number of lines, each under 80 columns.
std::string summary_text(const Results& results);
std::string summary_json(const Results& results);
/// A page that needs no other file, and replays the courts' pictures.
std::string replay_page(const Results& results);

}  // namespace snaprelay::demo
