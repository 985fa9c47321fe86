#include "cli/routes_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/table.hpp"

// A relay of the first release lacks all members but name, mode, listen, sessions and impairment.
namespace snaprelay::cli {
namespace {

constexpr size_t kMostNamesListed = 3;

std::string some_of(const nlohmann::json& route, const char* member) {
  auto names = route.value(member, std::vector<std::string>());
  const size_t more = names.size() - std::min(names.size(), kMostNamesListed);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

/// Empty if nothing is the matter.
std::string route_trouble(const nlohmann::json& route) {
  std::vector<std::string> notes;
  if (const std::string names = some_of(route, "refusing"); !names.empty())
    notes.push_back("REFUSING: " + names);
  if (const std::string names = some_of(route, "unresolved"); !names.empty())
    notes.push_back("UNRESOLVED: " + names);
  if (route.value("draining", false))
    notes.emplace_back(route.at("sessions") == 0 ? "DRAINED" : "DRAINING");
  if (route.at("impairment") != "off")
    notes.push_back("IMPAIRED: " + route.value("impairment", ""));
  return fmt::format("{}", fmt::join(notes, ", "));
}

std::string route_keys(const nlohmann::json& route) {
  std::vector<std::string> uses;
  for (const auto& [key, count] : route.value("sessions_by_key", std::map<std::string, size_t>())) {
    uses.push_back(fmt::format("{}={}", key, count));
  }
  return uses.empty() ? "-" : fmt::format("{}", fmt::join(uses, " "));
}

std::string relay_heading(const nlohmann::json& relay) {
  return printable(
      fmt::format("snaprelay {}, pid {}  {}{}", relay.value("release", ""), relay.value("pid", 0),
                  relay.at("draining") == true ? "DRAINING  " : "", relay.value("config", "")));
}

}  // namespace

void append_route_table(std::vector<std::string>& lines, const nlohmann::json& relay) {
  lines.push_back(relay_heading(relay));
  if (relay.at("routes").empty()) return lines.push_back("no routes");
  Table table;
  for (const char* heading : {"ROUTE", "MODE", "LISTEN", "UPSTREAM"}) table.add_column(heading);
  table.add_column("SESSIONS", Table::Align::right);
  for (const char* heading : {"KEYS", "STATE"}) table.add_column(heading);
  for (const nlohmann::json& route : relay.at("routes")) {
    for (const char* member : {"name", "mode", "listen"}) table.add_cell(route.value(member, ""));
    table.add_cell(some_of(route, "upstreams"));
    table.add_cell(route.at("sessions").dump());
    table.add_cell(route_keys(route));
    const std::string trouble = route_trouble(route);
    table.add_cell(trouble.empty() ? "ok" : trouble);
  }
  table.append_to(lines);
}

void append_route_summary(std::vector<std::string>& lines, const nlohmann::json& relay,
                          size_t max_lines) {
  struct Row {
    std::string trouble;
    size_t sessions;
    const nlohmann::json* route;
  };
  std::vector<Row> rows;
  for (const nlohmann::json& route : relay.at("routes")) {
    rows.push_back({route_trouble(route), route.at("sessions"), &route});
  }
  const size_t shown = rows.size() <= max_lines ? rows.size() : std::max<size_t>(max_lines, 1) - 1;
  if (shown < rows.size()) {
    std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
      return std::pair(!a.trouble.empty(), a.sessions) > std::pair(!b.trouble.empty(), b.sessions);
    });
  }
  lines.push_back(relay_heading(relay));
  size_t troubled = 0;
  size_t sessions = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    if (i >= shown) {
      troubled += row.trouble.empty() ? 0 : 1;
      sessions += row.sessions;
      continue;
    }
    // Trouble comes first, where a narrow screen does not cut it off.
    lines.push_back(printable(
        fmt::format("  {}: {}{}{} on {}, {} open", row.route->value("name", ""), row.trouble,
                    row.trouble.empty() ? "" : "; ", row.route->value("mode", ""),
                    row.route->value("listen", ""), row.sessions)));
  }
  if (shown == rows.size()) return;
  lines.push_back(fmt::format("  and {} more routes, {} in trouble, {} open; see snaprelay status",
                              rows.size() - shown, troubled, sessions));
}

}  // namespace snaprelay::cli
