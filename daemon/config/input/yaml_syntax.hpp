#pragma once

#include "config/input/error.hpp"

// Looks at YAML as plain text, to catch and explain what yaml-cpp does not.
namespace snaprelay::config::yaml {

/// Throws for control characters, and for brackets nested too deep to hand to the parser.
void screen_text(std::string_view text, const std::string& source);

/// The likely cause of the parser's `complaint`, which often shows lines after it.
Error explain_syntax_error(std::string_view text, const Position& position,
                           const std::string& complaint);

Error too_deep(const Position& position);

}  // namespace snaprelay::config::yaml
