#include "cli/commands.hpp"

int main(int argc, char** argv) {
  namespace cli = snaprelay::cli;
  // In the order in which --help lists them.
  const std::vector<cli::Command> commands = {
      cli::run_command(),   cli::check_command(),  cli::demo_command(),   cli::analyze_command(),
      cli::train_command(), cli::keygen_command(), cli::status_command(), cli::top_command(),
      cli::why_command(),   cli::kick_command(),   cli::impair_command(), cli::reload_command(),
      cli::drain_command(),
  };
  return cli::dispatch(commands, argc, argv);
}
