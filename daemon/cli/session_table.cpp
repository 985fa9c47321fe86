#include "cli/session_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/text.hpp"
#include "cli/table.hpp"

namespace snaprelay::cli {
namespace {

/// Games send at least once a second, so a longer silence is worth a note.
constexpr double kIdleNoteMs = 2000;
constexpr size_t kColumnGap = 2;
/// On a screen too narrow for the table. The first holds any IPv4 address with its port.
constexpr size_t kNarrowAddressWidth = 21;
constexpr size_t kNarrowTextWidth = 14;

std::string short_age(const nlohmann::json& session) {
  const auto seconds = static_cast<int64_t>(session.value("age_ms", 0.0) / 1000);
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

std::string session_notes(const nlohmann::json& session) {
  std::string notes;
  const std::string status = session.at("status");
  if (session.value("upstream_refusing", false)) notes += " refused";
  if (status != "connected" && status != "forwarding") notes += ' ' + status;
  if (session.value("idle_ms", 0.0) >= kIdleNoteMs) notes += " idle";
  if (session.at("impaired") == true) notes += " impaired";
  return notes.empty() ? notes : notes.substr(1);
}

struct SessionColumn {
  const char* heading;
  /// On a narrow screen, columns get their room in this order.
  int rank;
  /// A JSON pointer into a session's report. A relay that lacks the member shows "-".
  const char* member;
  /// Of a number, which is aligned to the right. Text has none.
  std::optional<int> decimals;
  const char* unit = "";
  /// For a cell that is more than one member as it stands.
  std::string (*draw)(const nlohmann::json& session) = nullptr;
  /// It is left out while no session has a value for it.
  bool optional = false;
  size_t narrow_width = kNarrowTextWidth;
};

constexpr int kOrderRank = 3;
constexpr SessionColumn kSessionColumns[] = {
    {"ROUTE", 7, "/route"},
    {.heading = "ADDRESS", .rank = 0, .member = "/address", .narrow_width = kNarrowAddressWidth},
    {.heading = "PLAYER", .rank = 2, .member = "/player", .optional = true},
    {"RTT", 5, "/rtt_ms", 1, "ms"},
    {"JITTER", 10, "/jitter_ms", 1, "ms"},
    {"LOSS DN", 8, "/to_client/loss_percent", 1, "%"},
    {"LOSS UP", 9, "/to_server/loss_percent", 1, "%"},
    {"AFTER DN", 10, "/to_client/loss_after_repair_percent", 1, "%", nullptr, true},
    {"AFTER UP", 12, "/to_server/loss_after_repair_percent", 1, "%", nullptr, true},
    {"REPAIR", 14, "/repair_percent", 0, "%", nullptr, true},
    {"MTU", 11, "/mtu", 0, "", nullptr, true},
    {"LINE KBIT", 9, "/line_kbit_per_second", 0, "", nullptr, true},
    {"REF AGE", 17, "/reference_age_frames", 0},
    {"SAVING", 13, "/saving_percent", 0, "%"},
    {"RESENDS", 16, "/resends", 0},
    {"DROPS", 14, "/drops", 0},
    {"KBIT DN", 12, "/to_client/kbit_per_second", 0},
    {.heading = "AGE", .rank = 11, .decimals = 0, .draw = short_age},
    {.heading = "SOURCE", .rank = 15, .member = "/source", .narrow_width = kNarrowAddressWidth},
    {.heading = "UPSTREAM", .rank = 1, .member = "/upstream", .narrow_width = kNarrowAddressWidth},
    {.heading = "KEY", .rank = 6, .member = "/key", .optional = true},
    {.heading = "", .rank = 4, .draw = session_notes, .optional = true},
};

std::string session_cell(const SessionColumn& column, const nlohmann::json& session) {
  if (column.draw != nullptr) return column.draw(session);
  const nlohmann::json::json_pointer member(column.member);
  if (!session.contains(member) || session[member].is_null()) return "-";
  if (!column.decimals) return printable(session[member].get<std::string>());
  return fmt::format("{:.{}f}{}", session[member].get<double>(), *column.decimals, column.unit);
}

struct FilledColumn {
  const SessionColumn* column;
  std::vector<std::string> cells;

  size_t width() const {
    size_t widest = std::string_view(column->heading).size();
    for (const std::string& cell : cells) widest = std::max(widest, cell.size());
    return widest + kColumnGap;
  }
  bool blank() const {
    return std::all_of(cells.begin(), cells.end(),
                       [](const auto& cell) { return cell.empty() || cell == "-"; });
  }
};

void fit_columns(std::vector<FilledColumn>& columns, std::string_view order, size_t width) {
  size_t needed = 0;
  for (const FilledColumn& each : columns) needed += each.width();
  if (needed - kColumnGap <= width) return;

  std::erase_if(columns,
                [](const FilledColumn& each) { return !each.cells.empty() && each.blank(); });
  const auto rank = [order](const FilledColumn& each) {
    const bool ordered = lower(each.column->heading).starts_with(order);
    return ordered ? std::min(each.column->rank, kOrderRank) : each.column->rank;
  };
  std::stable_sort(columns.begin(), columns.end(),
                   [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  std::vector<FilledColumn> kept;
  size_t left = width + kColumnGap;
  for (FilledColumn& each : columns) {
    for (std::string& cell : each.cells) cell = clip(cell, each.column->narrow_width);
    if (each.width() > left && !kept.empty()) continue;
    left -= std::min(left, each.width());
    kept.push_back(std::move(each));
  }
  std::sort(kept.begin(), kept.end(),
            [](const auto& a, const auto& b) { return a.column < b.column; });
  columns = std::move(kept);
}

}  // namespace

void append_session_table(std::vector<std::string>& lines, const nlohmann::json& sessions,
                          size_t shown, std::string_view order, size_t width) {
  std::vector<FilledColumn> columns;
  for (const SessionColumn& column : kSessionColumns) {
    FilledColumn filled{&column};
    for (size_t i = 0; i < shown; ++i) filled.cells.push_back(session_cell(column, sessions[i]));
    if (!column.optional || !filled.blank()) columns.push_back(std::move(filled));
  }
  fit_columns(columns, order, width);
  Table table;
  for (const FilledColumn& each : columns) {
    table.add_column(each.column->heading,
                     each.column->decimals ? Table::Align::right : Table::Align::left);
  }
  for (size_t i = 0; i < shown; ++i) {
    for (const FilledColumn& each : columns) table.add_cell(each.cells[i]);
  }
  table.append_to(lines);
}

}  // namespace snaprelay::cli
