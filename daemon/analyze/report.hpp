#pragma once

#include "analyze/analysis.hpp"

namespace snaprelay::analyze {

/// For a terminal 80 columns wide. Without `unicode`, bars are drawn in ASCII.
std::string report_as_text(const Analysis& analysis, bool unicode);

/// One object. Later releases only add keys to it.
std::string report_as_json(const Analysis& analysis);

/// The part of the text report that compares the two modes of repair.
std::string prediction_as_text(const Prediction& prediction);

/// Such as "capture, 2 players on 10.0.0.1:7777".
std::string describe(const Survey& survey);

}  // namespace snaprelay::analyze
