#include "cli/top_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <tuple>

#include "cli/table.hpp"

namespace snaprelay::cli {
namespace {

using nlohmann::json;

constexpr std::array<const char*, 2> kDirections = {"to_client", "to_server"};

/// Games send at least once a second, so a longer silence is worth a note.
constexpr double kIdleNoteMs = 2000;

struct SessionOrder {
  std::string_view name;
  const char* member;
  /// -1 if larger is worse.
  double sign;
};
constexpr std::array<SessionOrder, 7> kSessionOrders = {{{"rtt", "rtt_ms", -1},
                                                         {"jitter", "jitter_ms", -1},
                                                         {"loss", "loss_percent", -1},
                                                         {"resends", "resends", -1},
                                                         {"saving", "saving_percent", 1},
                                                         {"age", "age_ms", -1},
                                                         {"address", "", 0}}};

/// 0 for a member that is null or absent.
double number_in(const json& object, const char* member) {
  const auto found = object.find(member);
  return found != object.end() && found->is_number() ? found->get<double>() : 0;
}

json percent_of(double part, double whole) {
  return whole > 0 ? json(std::round(1e4 * part / whole) / 100) : json();
}

std::string session_identity(const json& session) {
  return session.at("pid").dump() + session.at("route").dump() + session.at("source").dump();
}

void add_rates_since(json& session, const json* before) {
  const double elapsed_ms =
      number_in(session, "age_ms") - (before ? number_in(*before, "age_ms") : 0);
  const auto growth = [&](const char* direction, const char* counter) {
    const double then = before ? number_in(before->at(direction), counter) : 0;
    return std::max(number_in(session[direction], counter) - then, 0.0);
  };
  const auto both = [&](const char* counter) {
    return growth(kDirections[0], counter) + growth(kDirections[1], counter);
  };
  const bool repairs = session.value("repair", false);
  for (const char* direction : kDirections) {
    const double lost = growth(direction, "lost");
    session[direction]["loss_percent"] =
        percent_of(lost, std::max(lost, growth(direction, "expected")));
    const double still_lost = std::max(lost - growth(direction, "repaired"), 0.0);
    session[direction]["loss_after_repair_percent"] =
        repairs ? percent_of(still_lost, std::max(lost, growth(direction, "expected"))) : json();
    session[direction]["kbit_per_second"] =
        std::round(80 * growth(direction, "wire_bytes") / std::max(elapsed_ms, 1.0)) / 10;
  }
  session["loss_percent"] = percent_of(both("lost"), std::max(both("lost"), both("expected")));
  session["repair_percent"] =
      repairs ? percent_of(both("repair_bytes"), both("wire_bytes")) : json();
  session["saving_percent"] =
      session.at("mode") == "forward"
          ? json()
          : percent_of(both("payload_bytes") - both("wire_bytes"), both("payload_bytes"));
}

std::string short_age(const json& session) {
  const auto seconds = static_cast<int64_t>(number_in(session, "age_ms") / 1000);
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

std::string session_notes(const json& session) {
  std::string notes;
  const std::string status = session.at("status");
  if (status != "connected" && status != "forwarding") notes += status + ' ';
  if (number_in(session, "idle_ms") >= kIdleNoteMs) notes += "idle ";
  if (session.at("impaired") == true) notes += "impaired ";
  if (session.at("encrypted") == true) notes += "encrypted";
  return notes;
}

struct SessionColumn {
  const char* heading;
  /// A JSON pointer into a session's report. A relay that lacks the member shows "-".
  const char* member;
  /// Of a number, which is aligned to the right. Text has none.
  std::optional<int> decimals;
  const char* unit = "";
  /// For a cell that is more than one member as it stands.
  std::string (*draw)(const json& session) = nullptr;
  /// Shown only while some session has repair on.
  bool for_repair = false;
};

constexpr SessionColumn kSessionColumns[] = {
    {"ROUTE", "/route"},
    {"ADDRESS", "/address"},
    {"RTT", "/rtt_ms", 1, "ms"},
    {"JITTER", "/jitter_ms", 1, "ms"},
    {"LOSS DN", "/to_client/loss_percent", 1, "%"},
    {"LOSS UP", "/to_server/loss_percent", 1, "%"},
    {"AFTER DN", "/to_client/loss_after_repair_percent", 1, "%", nullptr, true},
    {"AFTER UP", "/to_server/loss_after_repair_percent", 1, "%", nullptr, true},
    {"REPAIR", "/repair_percent", 0, "%", nullptr, true},
    {"REF AGE", "/reference_age_frames", 0},
    {"SAVING", "/saving_percent", 0, "%"},
    {"RESENDS", "/resends", 0},
    {"DROPS", "/drops", 0},
    {"KBIT DN", "/to_client/kbit_per_second", 0},
    {.heading = "AGE", .decimals = 0, .draw = short_age},
    {"SOURCE", "/source"},
    {.heading = "", .draw = session_notes},
};

std::string session_cell(const SessionColumn& column, const json& session) {
  if (column.draw != nullptr) return column.draw(session);
  const json::json_pointer member(column.member);
  if (!session.contains(member) || session[member].is_null()) return "-";
  if (!column.decimals) return session[member].get<std::string>();
  return fmt::format("{:.{}f}{}", session[member].get<double>(), *column.decimals, column.unit);
}

void append_table(std::vector<std::string>& lines, const json& sessions, size_t shown) {
  const bool repair = std::any_of(sessions.begin(), sessions.end(), [](const json& session) {
    return session.value("repair", false);
  });
  std::vector<SessionColumn> columns;
  for (const SessionColumn& column : kSessionColumns) {
    if (repair || !column.for_repair) columns.push_back(column);
  }
  Table table;
  for (const SessionColumn& column : columns) {
    table.add_column(column.heading, column.decimals ? Table::Align::right : Table::Align::left);
  }
  for (size_t i = 0; i < shown; ++i) {
    for (const SessionColumn& column : columns) {
      table.add_cell(session_cell(column, sessions[i]));
    }
  }
  table.append_to(lines);
}

void append_heading(std::vector<std::string>& lines, const json& relay) {
  lines.push_back(fmt::format("snaprelay {}, pid {}  {}{}", relay.value("release", ""),
                              relay.value("pid", 0), relay.value("config", ""),
                              relay.at("draining") == true ? "  DRAINING" : ""));
  for (const json& route : relay.at("routes")) {
    const std::string impairment = route.at("impairment");
    lines.push_back(fmt::format("  {}: {} on {}, {} open{}", route.value("name", ""),
                                route.value("mode", ""), route.value("listen", ""),
                                route.value("sessions", 0),
                                impairment == "off" ? "" : ", IMPAIRED: " + impairment));
  }
}

}  // namespace

void add_session_rates(json& report, const json* earlier) {
  std::map<std::string, const json*> known;
  if (earlier != nullptr) {
    for (const json& session : earlier->at("sessions")) known[session_identity(session)] = &session;
  }
  for (json& session : report.at("sessions")) {
    const json* before = known[session_identity(session)];
    // A younger one is a new session on the same port.
    if (before && number_in(*before, "age_ms") >= number_in(session, "age_ms")) before = nullptr;
    add_rates_since(session, before);
  }
}

std::vector<std::string_view> session_orders() {
  std::vector<std::string_view> names;
  names.reserve(kSessionOrders.size());
  for (const SessionOrder& order : kSessionOrders) names.push_back(order.name);
  return names;
}

void sort_sessions(json& report, std::string_view order) {
  const auto* by = std::find_if(kSessionOrders.begin(), kSessionOrders.end() - 1,
                                [&](const SessionOrder& known) { return known.name == order; });
  const auto rank = [&](const json& session) {
    return std::tuple<double, const json&>(by->sign * number_in(session, by->member),
                                           session.at("address"));
  };
  auto& sessions = report.at("sessions").get_ref<json::array_t&>();
  std::sort(sessions.begin(), sessions.end(),
            [&](const json& a, const json& b) { return rank(a) < rank(b); });
}

std::vector<std::string> draw_sessions(const json& report, size_t max_lines) {
  std::vector<std::string> lines;
  for (const json& relay : report.at("relays")) append_heading(lines, relay);
  lines.emplace_back();
  const json& sessions = report.at("sessions");
  const size_t room = std::max(max_lines, lines.size() + 3) - lines.size() - 1;
  const size_t shown = sessions.size() <= room ? sessions.size() : room - 1;
  append_table(lines, sessions, shown);
  if (shown < sessions.size()) lines.push_back(fmt::format("and {} more", sessions.size() - shown));
  return lines;
}

}  // namespace snaprelay::cli
