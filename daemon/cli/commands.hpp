#pragma once

#include "cli/command.hpp"

// Each is in the file of its name.
namespace snaprelay::cli {

Command run_command();
Command check_command();
Command demo_command();
Command analyze_command();
Command train_command();
Command keygen_command();
Command top_command();
Command status_command();
Command kick_command();
Command why_command();
Command impair_command();
Command reload_command();
Command drain_command();

}  // namespace snaprelay::cli
