#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/command.hpp"
#include "service/admin.hpp"

// What the commands that talk to a running relay share.
namespace snaprelay::cli {

struct RunningRelay {
  struct Route {
    std::string name;
    std::string impairment;
  };

  std::string socket;
  int64_t pid = 0;
  /// Empty if it was started from flags.
  std::string config;
  std::vector<Route> routes;
};

/// No relay answered.
class NoRelay : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Adds --socket, --config and --pid.
void add_relay_options(Command& command);
/// The relays that those options choose, or without them all that can be found. At least one.
std::vector<RunningRelay> find_relays(const Arguments& arguments);
/// Those that have the route, each with that route alone. At least one.
std::vector<RunningRelay> relays_with_route(std::vector<RunningRelay> relays,
                                            const std::string& name);
/// As find_relays(), and with --route only those that have it.
std::vector<RunningRelay> find_relays_for_route(const Arguments& arguments);
/// Throws, listing them, if there are several.
RunningRelay only_relay(const std::vector<RunningRelay>& relays);

/// The relay's reply. An error in it is thrown.
nlohmann::json ask_relay(const std::string& socket, const service::AdminRequest& request);
/// Prints the message in the reply.
void tell_relay(const std::string& socket, const service::AdminRequest& request);

/// A reply as `relays` lists it in our JSON: without its sessions, and with --route's route alone.
nlohmann::json relay_entry(nlohmann::json reply, const RunningRelay& relay,
                           const Arguments& arguments);
/// One line, in ASCII, since some terminals obey control characters beyond it.
void print_json(const nlohmann::json& value);

}  // namespace snaprelay::cli
