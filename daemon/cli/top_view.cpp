#include "cli/top_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "cli/routes_view.hpp"
#include "cli/session_table.hpp"

namespace snaprelay::cli {
namespace {

using nlohmann::json;

constexpr std::array<const char*, 2> kDirections = {"to_client", "to_server"};

/// Routes get at most this share of the screen, and this many lines of a printout.
constexpr size_t kRowsPerRouteLine = 5;
constexpr size_t kMostRouteLines = 12;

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

std::vector<std::string> draw_sessions(const json& report, std::string_view order,
                                       ScreenSize room) {
  std::vector<std::string> lines;
  const json& relays = report.at("relays");
  const size_t route_lines =
      std::min(room.rows / kRowsPerRouteLine / relays.size(), kMostRouteLines);
  for (const json& relay : relays) append_route_summary(lines, relay, route_lines);
  lines.emplace_back();
  const json& sessions = report.at("sessions");
  const size_t rows = std::max(room.rows, lines.size() + 3) - lines.size() - 1;
  const size_t shown = sessions.size() <= rows ? sessions.size() : rows - 1;
  append_session_table(lines, sessions, shown, order, room.columns);
  if (shown < sessions.size()) lines.push_back(fmt::format("and {} more", sessions.size() - shown));
  return lines;
}

}  // namespace snaprelay::cli
