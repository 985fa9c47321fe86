#include <fmt/format.h>
#include <unistd.h>

#include <deque>
#include <nlohmann/json.hpp>
#include <thread>

#include "cli/admin_client.hpp"
#include "cli/commands.hpp"
#include "cli/top_view.hpp"
#include "log/record.hpp"

namespace snaprelay::cli {
namespace {

/// A second holds too few frames for a steady figure of loss.
constexpr size_t kRefreshesPerRate = 5;
/// Each refresh stops every worker for a moment.
constexpr Duration kShortestInterval = std::chrono::milliseconds(50);

/// The chosen relays' reports as one, with the sessions that the filters let through.
nlohmann::json gather_sessions(const Arguments& arguments) {
  nlohmann::json report = {{"version", service::kAdminVersion},
                           {"time", log::timestamp(std::chrono::system_clock::now())},
                           {"relays", nlohmann::json::array()},
                           {"sessions", nlohmann::json::array()}};
  const std::string address = arguments.text("address");
  for (const RunningRelay& relay : find_relays_for_route(arguments)) {
    nlohmann::json reply = ask_relay(relay.socket, {.command = "sessions"});
    for (nlohmann::json& session : reply.at("sessions")) {
      if (arguments.has("route") && session.at("route") != arguments.text("route")) continue;
      if (session.value("address", "").find(address) == std::string::npos &&
          session.value("source", "").find(address) == std::string::npos) {
        continue;
      }
      if (arguments.has("player") && session["player"] != arguments.text("player")) continue;
      session["pid"] = relay.pid;
      report["sessions"].push_back(std::move(session));
    }
    report["relays"].push_back(relay_entry(std::move(reply), relay, arguments));
  }
  return report;
}

void show_sessions(const nlohmann::json& report, std::string_view order, bool as_json,
                   bool full_screen) {
  if (as_json) return print_json(report);
  if (full_screen) return Screen::repaint(draw_sessions(report, order, Screen::size()));
  const size_t columns = isatty(STDOUT_FILENO) != 0 ? Screen::size().columns : SIZE_MAX;
  for (const std::string& line : draw_sessions(report, order, {.columns = columns}))
    fmt::print("{}\n", line);
}

int run_top(const Arguments& arguments) {
  const std::string order = lower(arguments.text("sort", "rtt"));
  const std::vector<std::string_view> orders = session_orders();
  if (std::find(orders.begin(), orders.end(), order) == orders.end()) {
    throw std::runtime_error("--sort: unknown column " + quote(order) +
                             config::suggest(order, orders));
  }
  const std::optional<Duration> interval = arguments.duration("interval");
  const bool as_json = arguments.has("json");
  const bool full_screen = !as_json && !arguments.has("once") && isatty(STDOUT_FILENO) != 0;
  const bool repeat = full_screen || (interval && !arguments.has("once"));

  const Duration pause =
      std::max<Duration>(interval.value_or(std::chrono::seconds(1)), kShortestInterval);
  std::optional<Screen> screen;
  if (full_screen) screen.emplace();
  std::deque<nlohmann::json> history;
  while (true) {
    try {
      nlohmann::json report = gather_sessions(arguments);
      add_session_rates(report, history.empty() ? nullptr : &history.front());
      sort_sessions(report, order);
      show_sessions(report, order, as_json, full_screen);
      history.push_back(std::move(report));
      if (history.size() > kRefreshesPerRate) history.pop_front();
    } catch (const NoRelay& error) {
      if (history.empty()) throw;
      if (full_screen) Screen::repaint({printable(error.what()), "waiting for it to return"});
    }
    if (std::fflush(stdout) != 0) return 1;
    if (!repeat) return 0;
    if (!screen) std::this_thread::sleep_for(pause);
    if (screen && !screen->wait(pause)) return 0;
  }
}

}  // namespace

Command top_command() {
  Command command{
      .name = "top",
      .summary = "Show the live sessions of running relays",
      .options = {{"--json", "", "Print one line of JSON"},
                  {"--once", "", "Print the table once, as when the output is not a terminal"},
                  {"--interval", "DURATION", "Repeat this often (in a terminal: 1s)"},
                  {"--sort", "COLUMN",
                   "rtt (default), jitter, loss, resends, saving, age, address"},
                  {"--route", "NAME", "Only this route's sessions"},
                  {"--player", "ID", "Only this player's sessions"},
                  {"--address", "TEXT", "Only sessions with this in their address or source"}},
      .footer =
          "DN is towards the player and UP towards the server. SOURCE is the address that the\n"
          "server sees. Loss, saving and rate cover the last five refreshes, or at first the\n"
          "session's whole life. A narrow terminal shows fewer columns. q ends it.",
      .run = run_top};
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
