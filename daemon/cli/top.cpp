#include <fmt/core.h>
#include <sys/ioctl.h>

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
/// For a terminal that does not tell its size: the table is about this wide.
constexpr winsize kAssumedWindow = {24, 132};

/// The chosen relays' reports as one, with the sessions that the filters let through.
nlohmann::json gather_sessions(const Arguments& arguments) {
  nlohmann::json report = {{"version", service::kAdminVersion},
                           {"time", log::timestamp(std::chrono::system_clock::now())},
                           {"relays", nlohmann::json::array()},
                           {"sessions", nlohmann::json::array()}};
  const std::string address = arguments.text("address");
  std::vector<RunningRelay> relays = find_relays(arguments);
  if (arguments.has("route")) relays = relays_with_route(relays, arguments.text("route"));
  for (const RunningRelay& relay : relays) {
    nlohmann::json reply = ask_relay(relay.socket, {.command = "sessions"});
    for (nlohmann::json& session : reply.at("sessions")) {
      if (arguments.has("route") && session.at("route") != arguments.text("route")) continue;
      if (session.value("address", "").find(address) == std::string::npos &&
          session.value("source", "").find(address) == std::string::npos) {
        continue;
      }
      session["pid"] = relay.pid;
      report["sessions"].push_back(std::move(session));
    }
    reply.erase("sessions");
    reply.erase("version");
    reply["socket"] = relay.socket;
    report["relays"].push_back(std::move(reply));
  }
  return report;
}

winsize terminal_window() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return kAssumedWindow;
  return size;
}

/// Draws over the last picture and sets no terminal mode, so Ctrl-C has nothing to undo.
void repaint(const std::vector<std::string>& lines) {
  const size_t columns = terminal_window().ws_col;
  std::string screen = "\x1b[H";
  for (const std::string& line : lines) screen += "\x1b[K" + line.substr(0, columns) + '\n';
  fmt::print("{}\x1b[J", screen);
}

void show_sessions(const nlohmann::json& report, bool as_json, bool full_screen) {
  if (as_json) {
    fmt::print("{}\n", report.dump());
  } else if (full_screen) {
    repaint(draw_sessions(report, terminal_window().ws_row - 1));
  } else {
    for (const std::string& line : draw_sessions(report, SIZE_MAX)) fmt::print("{}\n", line);
  }
}

int run_top(const Arguments& arguments) {
  const std::string order = config::lower(arguments.text("sort", "rtt"));
  const std::vector<std::string_view> orders = session_orders();
  if (std::find(orders.begin(), orders.end(), order) == orders.end()) {
    throw std::runtime_error("--sort: unknown column " + config::quote(order) +
                             config::suggest(order, orders));
  }
  const std::optional<Duration> interval = arguments.duration("interval");
  const bool as_json = arguments.has("json");
  const bool full_screen = !as_json && !arguments.has("once") && isatty(STDOUT_FILENO) != 0;
  const bool repeat = full_screen || (interval && !arguments.has("once"));

  std::deque<nlohmann::json> history;
  while (true) {
    try {
      nlohmann::json report = gather_sessions(arguments);
      add_session_rates(report, history.empty() ? nullptr : &history.front());
      sort_sessions(report, order);
      show_sessions(report, as_json, full_screen);
      history.push_back(std::move(report));
      if (history.size() > kRefreshesPerRate) history.pop_front();
    } catch (const NoRelay& error) {
      if (history.empty()) throw;
      if (full_screen) repaint({error.what(), "waiting for it to return"});
    }
    if (std::fflush(stdout) != 0) return 1;
    if (!repeat) return 0;
    std::this_thread::sleep_for(
        std::max<Duration>(interval.value_or(std::chrono::seconds(1)), kShortestInterval));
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
                  {"--address", "TEXT", "Only sessions with this in their address or source"}},
      .footer =
          "DN is towards the player and UP towards the server. SOURCE is the address that the\n"
          "server sees. Loss, saving and rate cover the last five refreshes, or at first the\n"
          "session's whole life. Ctrl-C ends it.",
      .run = run_top};
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
