#include "cli/admin_client.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "config/load.hpp"
#include "service/admin_socket.hpp"

namespace snaprelay::cli {
namespace {

/// As long as the relay gives a request, since a reload may wait for a name server.
constexpr int kReplyTimeoutMs = 60'000;
/// A list of a fleet's routes would bury the message.
constexpr size_t kLongestHintBytes = 200;

/// Sends the request and reads until the relay hangs up.
std::string exchange_lines(const std::string& socket, const std::string& request) {
  const net::Descriptor connection = service::connect_unix(socket);
  if (!connection) {
    const int error = errno;
    const std::string cause =
        fmt::format("cannot open {}: {}", socket, std::generic_category().message(error));
    if (error != EACCES) throw NoRelay(cause);
    throw std::runtime_error(cause + "; only the relay's user and root may, so try sudo");
  }
  send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL);
  std::string reply;
  std::array<char, 16 << 10> chunk{};
  while (true) {
    pollfd ready{connection.get(), POLLIN, 0};
    if (poll(&ready, 1, kReplyTimeoutMs) == 0) {
      throw std::runtime_error("the relay at " + socket + " does not answer");
    }
    const ssize_t size_bytes = read(connection.get(), chunk.data(), chunk.size());
    if (size_bytes > 0) {
      reply.append(chunk.data(), static_cast<size_t>(size_bytes));
    } else if (size_bytes == 0 || errno != EAGAIN) {
      return reply;
    }
  }
}

RunningRelay describe_relay(const std::string& socket) {
  const nlohmann::json status = ask_relay(socket, {.command = "status"});
  RunningRelay relay{socket, status.at("pid"), status.at("config"), {}};
  for (const nlohmann::json& route : status.at("routes")) {
    relay.routes.push_back({route.at("name"), route.at("impairment")});
  }
  return relay;
}

bool relay_is_chosen(const RunningRelay& relay, const Arguments& arguments) {
  std::error_code missing;
  if (arguments.has("pid")) return arguments.integer("pid", 1, INT32_MAX) == relay.pid;
  return !arguments.has("config") ||
         std::filesystem::equivalent(arguments.text("config"), relay.config, missing);
}

/// The socket that the file names, if it names one.
std::string configured_socket(const Arguments& arguments) {
  if (!arguments.has("config")) return "";
  const std::string path = arguments.text("config");
  config::Admin admin;
  try {
    admin = config::load_admin(path);
  } catch (const config::Error&) {
    // The relay may well be running on an earlier version of the file.
    if (!std::filesystem::exists(path) && !arguments.has("pid")) throw;
  }
  return admin.socket;
}

}  // namespace

void add_relay_options(Command& command) {
  for (Option option : {Option{"-c,--config", "FILE", "The one that runs this file"},
                        Option{"--pid", "PID", "The one with this process id"},
                        Option{"--socket", "PATH", "The one at this admin socket"}}) {
    option.group = "Which relay";
    command.options.push_back(std::move(option));
  }
}

std::vector<RunningRelay> find_relays(const Arguments& arguments) {
  if (arguments.has("socket")) return {describe_relay(arguments.text("socket"))};
  if (const std::string socket = configured_socket(arguments); !socket.empty()) {
    return {describe_relay(socket)};
  }
  std::vector<RunningRelay> relays;
  std::exception_ptr trouble;
  for (const std::string& socket : service::default_admin_sockets()) {
    try {
      RunningRelay relay = describe_relay(socket);
      if (relay_is_chosen(relay, arguments)) relays.push_back(std::move(relay));
    } catch (const NoRelay&) {
      // A killed relay left it.
    } catch (const std::exception&) {
      trouble = std::current_exception();
    }
  }
  if (!relays.empty()) return relays;
  if (trouble && !arguments.has("pid")) std::rethrow_exception(trouble);
  if (arguments.has("pid"))
    throw NoRelay("found no relay with process id " + arguments.text("pid"));
  if (arguments.has("config")) {
    config::load_admin(arguments.text("config"));  // If that is why, it says so.
    throw NoRelay("found no admin socket of a relay that runs " + arguments.text("config"));
  }
  throw NoRelay(
      "found no running relay; if one has admin.socket set, give -c FILE or --socket PATH");
}

std::vector<RunningRelay> relays_with_route(std::vector<RunningRelay> relays,
                                            const std::string& name) {
  std::vector<std::string> names;
  for (RunningRelay& relay : relays) {
    for (const RunningRelay::Route& route : relay.routes) names.push_back(route.name);
    std::erase_if(relay.routes, [&](const auto& route) { return route.name != name; });
  }
  std::erase_if(relays, [](const RunningRelay& relay) { return relay.routes.empty(); });
  if (relays.empty()) {
    const std::string hint = config::suggest(name, {names.begin(), names.end()});
    throw std::runtime_error(
        "there is no route " + quote(name) +
        (hint.size() <= kLongestHintBytes ? hint : "; snaprelay status lists them"));
  }
  return relays;
}

std::vector<RunningRelay> find_relays_for_route(const Arguments& arguments) {
  if (!arguments.has("route")) return find_relays(arguments);
  return relays_with_route(find_relays(arguments), arguments.text("route"));
}

RunningRelay only_relay(const std::vector<RunningRelay>& relays) {
  if (relays.size() == 1) return relays.front();
  std::string message = "several relays are running; choose one:";
  for (const RunningRelay& relay : relays) {
    message += fmt::format("{} --pid {}", &relay == &relays.front() ? "" : ";", relay.pid);
    if (!relay.config.empty()) message += " or -c " + relay.config;
  }
  throw std::runtime_error(message);
}

nlohmann::json ask_relay(const std::string& socket, const service::AdminRequest& request) {
  const std::string line = exchange_lines(socket, request.line());
  if (!line.ends_with('\n')) throw NoRelay("the relay at " + socket + " hung up");
  nlohmann::json reply = nlohmann::json::parse(line, nullptr, false);
  if (!reply.is_object()) throw std::runtime_error(socket + " is not a relay's admin socket");
  if (reply.contains("error")) throw std::runtime_error(reply["error"].get<std::string>());
  return reply;
}

void tell_relay(const std::string& socket, const service::AdminRequest& request) {
  fmt::print("{}\n", printable(ask_relay(socket, request).value("message", "")));
}

nlohmann::json relay_entry(nlohmann::json reply, const RunningRelay& relay,
                           const Arguments& arguments) {
  reply.erase("sessions");
  reply.erase("version");
  reply["socket"] = relay.socket;
  if (arguments.has("route")) {
    std::erase_if(
        reply.at("routes").get_ref<nlohmann::json::array_t&>(),
        [&](const nlohmann::json& route) { return route.at("name") != arguments.text("route"); });
  }
  return reply;
}

void print_json(const nlohmann::json& value) {
  fmt::print("{}\n", value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
}

}  // namespace snaprelay::cli
