#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/admin_client.hpp"
#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "cli/why_view.hpp"

namespace snaprelay::cli {
namespace {

constexpr Duration kDefaultSince = std::chrono::minutes(30);

/// The chosen relays' replies as one, with all the episodes in a list of their own too.
nlohmann::json gather_story(const Arguments& arguments, const std::string& who, Duration since) {
  using nlohmann::json;
  json report = {{"version", service::kAdminVersion},  {"who", who},
                 {"since_seconds", to_seconds(since)}, {"episodes", json::array()},
                 {"sessions", json::array()},          {"sessions_left_out", 0},
                 {"forgotten_before", nullptr}};
  for (const RunningRelay& relay : find_relays(arguments)) {
    json reply = ask_relay(relay.socket, {.command = "why", .words = {who}, .since = since});
    for (json& session : reply.at("sessions")) {
      session["pid"] = relay.pid;
      for (json episode : session.at("episodes")) {
        for (const char* member : {"route", "player", "address", "source", "upstream"}) {
          episode[member] = session.at(member);
        }
        report["episodes"].push_back(std::move(episode));
      }
      report["sessions"].push_back(std::move(session));
    }
    report["sessions_left_out"] =
        report["sessions_left_out"].get<size_t>() + reply.at("sessions_left_out").get<size_t>();
    // JSON's null is less than any number.
    report["forgotten_before"] = std::max(report["forgotten_before"], reply.at("forgotten_before"));
  }
  const auto sort_by = [&report](const char* list, const char* member) {
    auto& items = report[list].get_ref<json::array_t&>();
    std::stable_sort(items.begin(), items.end(), [member](const json& one, const json& other) {
      return one.at(member) < other.at(member);
    });
  };
  sort_by("episodes", "start");
  sort_by("sessions", "joined");
  return report;
}

int run_why(const Arguments& arguments) {
  const std::string who = arguments.text("who");
  const Duration since = arguments.duration("since").value_or(kDefaultSince);
  const nlohmann::json report = gather_story(arguments, who, since);
  if (report.at("sessions").empty()) {
    throw std::runtime_error(fmt::format(
        "found no session of {} in the last {}; WHO is an address, a source address or a player "
        "id, and what is older than the relay's history is in its log",
        quote(who), length_of_time(to_seconds(since))));
  }
  if (arguments.has("json")) {
    print_json(report);
  } else {
    for (const std::string& line : draw_story(report, Screen::size().columns))
      fmt::print("{}\n", line);
  }
  return 0;
}

}  // namespace

Command why_command() {
  Command command{
      .name = "why",
      .summary = "Say why a player lagged",
      .options = {{"who", "WHO",
                   "An address or a source address, with or without its port, or a player id",
                   true},
                  {"--since", "DURATION", "How far to look back (default: 30min)"},
                  {"--json", "", "Print one line of JSON"}},
      .footer =
          "Draws each of the player's sessions, ended ones too, and names the cause of every bad\n"
          "stretch. The source address is the one in the game server's own log.\n\n"
          "  snaprelay why 203.0.113.7 --since 10min",
      .run = run_why};
  add_relay_options(command);
  return command;
}

}  // namespace snaprelay::cli
