#include <cstdio>
#include <cstdlib>
#include <memory>
#include <thread>

#include "base/text.hpp"
#include "connect/poller.hpp"
#include "connect/program/options.hpp"
#include "connect/program/process.hpp"
#include "connect/program/status_line.hpp"
#include "connect/snaprelay_tunnel.h"

namespace snaprelay::connect {
namespace {

constexpr int kFailureStatus = 1;
constexpr int kUsageStatus = 2;
/// How soon the game's end or a request to stop is noticed. The tunnel does not wait for this.
constexpr std::chrono::milliseconds kPollInterval{50};

using OwnedTunnel = std::unique_ptr<snaprelay_tunnel, decltype(&snaprelay_tunnel_close)>;

std::string explain_failure(int result, const Options& options) {
  switch (result) {
    case SNAPRELAY_ERROR_RESOLVE:
      return "cannot find the server " + quote(options.server.host) +
             "; check its name and your internet connection";
    case SNAPRELAY_ERROR_SOCKET:
      return "cannot reach " + options.server.text() + "; check your internet connection";
    case SNAPRELAY_ERROR_LISTEN:
      return "cannot listen on " + options.listen.text() +
             ": the port is in use, or the address is not this computer's; choose another with "
             "--listen";
    case SNAPRELAY_ERROR_KEY:
      return std::string("--key: ") + snaprelay_tunnel_error_string(result);
    case SNAPRELAY_ERROR_TOKEN:
      return options.keys.empty()
                 ? "a token is never sent unencrypted, so it needs --key"
                 : std::string("--token: ") + snaprelay_tunnel_error_string(result);
    default:
      return snaprelay_tunnel_error_string(result);
  }
}

OwnedTunnel open_tunnel(const Options& options) {
  const std::string listen = options.listen.text();
  snaprelay_tunnel_options chosen{sizeof chosen};
  if (!options.keys.empty()) chosen.server_key = options.keys[0].c_str();
  if (options.keys.size() > 1) chosen.second_server_key = options.keys[1].c_str();
  const char* token =
      options.token.empty() ? std::getenv("SNAPRELAY_TOKEN") : options.token.c_str();
  if (token != nullptr && *token != '\0') chosen.token = token;
  chosen.listen = listen.c_str();
  chosen.mtu = options.mtu;
  chosen.dejitter_us = options.dejitter_us;
  snaprelay_tunnel* tunnel = nullptr;
  const int result = snaprelay_tunnel_open(options.server.text().c_str(), &chosen, &tunnel);
  if (result != SNAPRELAY_OK) throw std::runtime_error(explain_failure(result, options));
  return {tunnel, snaprelay_tunnel_close};
}

StatusLine::Sample sample(const snaprelay_tunnel* tunnel) {
  StatusLine::Sample now{.at = read_clock(), .stats = {sizeof now.stats}};
  // The tunnel's thread may change the status between the calls.
  do {
    now.status = snaprelay_tunnel_status(tunnel);
    now.text = snaprelay_tunnel_status_text(tunnel);
  } while (now.status != snaprelay_tunnel_status(tunnel));
  snaprelay_tunnel_get_stats(tunnel, &now.stats);
  return now;
}

std::optional<int> wait_for_end(const std::optional<Game>& game) {
  if (game) return game->wait(kPollInterval);
  std::this_thread::sleep_for(kPollInterval);
  return stop_requested() ? std::optional(0) : std::nullopt;
}

int play(const Options& options) {
  const OwnedTunnel tunnel = open_tunnel(options);
  catch_stop_requests();
  const HostAndPort local =
      local_address(options.listen, static_cast<uint16_t>(snaprelay_tunnel_port(tunnel.get())));
  std::optional<Game> game;
  if (options.command.empty()) {
    std::printf("Point the game at %s\n", local.text().c_str());
    std::fflush(stdout);
  } else {
    game.emplace(fill_in(options.command, local));
  }
  StatusLine line(options.quiet);
  std::optional<int> status;
  while (!status) {
    status = wait_for_end(game);
    const std::string text = line.update(sample(tunnel.get()), terminal_columns());
    if (!text.empty()) write_to_stderr(text);
  }
  write_to_stderr(line.finish(sample(tunnel.get())));
  return *status;
}

int fail(const std::string& message, int status) {
  write_to_stderr("snaprelay-connect: " + message + "\n");
  hold_own_window();
  return status;
}

int run_program(const std::vector<std::string>& words) {
  Options options;
  try {
    options = parse_options(words);
    if (options.action == Options::Action::connect) return play(options);
    const bool help = options.action == Options::Action::show_help;
    std::fputs(help ? kUsage : "snaprelay-connect " SNAPRELAY_VERSION "\n", stdout);
    return 0;
  } catch (const StartError& error) {
    return fail("cannot start " + quote(options.command[0]) + ": " + error.what(), error.status());
  } catch (const std::invalid_argument& error) {
    const char* more = words.size() <= 1 ? kUsage : "snaprelay-connect --help shows the options.";
    return fail(error.what() + std::string("\n") + more, kUsageStatus);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailureStatus);
  }
}

}  // namespace
}  // namespace snaprelay::connect

int main(int count, char** words) {
  return snaprelay::connect::run_program(snaprelay::connect::own_arguments(count, words));
}
