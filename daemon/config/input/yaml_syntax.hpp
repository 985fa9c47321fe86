#pragma once

#include "config/input/error.hpp"

// Words for the mistakes that yaml-cpp reports obscurely, or in the wrong place.
namespace snaprelay::config::yaml {

void refuse_control_characters(std::string_view text, const std::string& source);

/// The likely cause of the parser's `complaint`, which often shows lines after it.
Error explain_syntax_error(std::string_view text, const Position& position,
                           const std::string& complaint);

}  // namespace snaprelay::config::yaml
