#include "cli/why_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "base/text.hpp"

namespace snaprelay::cli {
namespace {

using nlohmann::json;
using Lines = std::vector<std::string>;

struct ChartRow {
  const char* label;
  const char* member;
  const char* unit;
  /// The least that a full bar stands for, so that a healthy session's noise stays flat.
  double least_scale;
};
constexpr ChartRow kChartRows[] = {
    {"RTT", "rtt_ms", " ms", 150},
    {"jitter", "jitter_ms", " ms", 40},
    {"loss down", "loss_to_client_percent", "%", 25},
    {"loss up", "loss_to_server_percent", "%", 25},
    {"server gap", "server_gap_ms", " ms", 400},
    {"client gap", "client_gap_ms", " ms", 400},
    {"in relay", "relay_wait_ms", " ms", 100},
    {"shed", "shed", "/s", 20},
};
constexpr std::array<std::string_view, 8> kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr size_t kLabelColumns = 12;
/// For " max 12345 ms".
constexpr size_t kPeakColumns = 14;
constexpr size_t kFewestChartColumns = 20;

/// In the operator's time zone.
std::string clock_time(double unix_seconds, const char* format = "%H:%M:%S") {
  const auto seconds = static_cast<std::time_t>(unix_seconds);
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

void append_wrapped(Lines& lines, const std::string& first, const std::string& text,
                    size_t columns) {
  std::istringstream words(text);
  std::string line = first;
  for (std::string word; words >> word;) {
    if (line.size() > first.size() && line.size() + 1 + word.size() >= columns) {
      lines.push_back(std::exchange(line, std::string(first.size(), ' ')));
    }
    line += (line.size() > first.size() ? " " : "") + word;
  }
  lines.push_back(line);
}

char episode_mark(size_t index) { return static_cast<char>('A' + index % 26); }

/// Each column shows the worst of its seconds. Empty if the figure was never known.
std::string chart_row(const ChartRow& row, const json& values, size_t step) {
  std::vector<double> worst((values.size() + step - 1) / step, -1);
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_number()) worst[i / step] = std::max(worst[i / step], values[i].get<double>());
  }
  const double peak = *std::max_element(worst.begin(), worst.end());
  if (peak < 0) return "";
  const double per_bar = std::max(peak, row.least_scale) / kBars.size();
  std::string line = fmt::format("{:<{}}", row.label, kLabelColumns);
  for (const double value : worst) {
    line += value < 0 ? " "
                      : kBars.at(std::min(static_cast<size_t>(value / per_bar), kBars.size() - 1));
  }
  return line + fmt::format(" max {:.0f}{}", peak, row.unit);
}

void append_chart(Lines& lines, const json& session, size_t columns) {
  const size_t seconds = session.at("seconds");
  if (seconds == 0) return;
  const size_t room = std::max(columns, kLabelColumns + kPeakColumns + kFewestChartColumns) -
                      kLabelColumns - kPeakColumns;
  const size_t step = (seconds + room - 1) / room;
  for (const ChartRow& row : kChartRows) {
    std::string line = chart_row(row, session.at("history").at(row.member), step);
    if (!line.empty()) lines.push_back(std::move(line));
  }

  const double start = session.at("start");
  std::string marks((seconds + step - 1) / step, ' ');
  const json& episodes = session.at("episodes");
  for (size_t i = 0; i < episodes.size(); ++i) {
    const int64_t from = std::llround(episodes[i].at("start").get<double>() - start);
    const int64_t to =
        std::min(from + episodes[i].at("seconds").get<int64_t>(), static_cast<int64_t>(seconds));
    for (int64_t second = std::max<int64_t>(from, 0); second < to; ++second) {
      marks[static_cast<size_t>(second) / step] = episode_mark(i);
    }
  }
  marks.erase(marks.find_last_not_of(' ') + 1);
  if (!marks.empty()) lines.push_back(fmt::format("{:<{}}{}", "lag", kLabelColumns, marks));
  lines.push_back(fmt::format("{:<{}}{} to {}, {} s a column", "", kLabelColumns, clock_time(start),
                              clock_time(start + static_cast<double>(seconds)), step));
}

std::string others_sentence(const json& episode) {
  const size_t on_server = episode.at("others_on_server").at("present");
  const size_t on_relay = episode.at("others_on_relay").at("present");
  const size_t hit_on_server = episode.at("others_on_server").at("affected");
  const size_t hit_on_relay = episode.at("others_on_relay").at("affected");
  if (on_relay == 0) return "Nobody else was on this relay.";
  if (hit_on_relay == 0) {
    return fmt::format("Nobody else had this then, of {} on the same server and {} on this relay.",
                       on_server, on_relay);
  }
  return fmt::format("Others had it too: {} of {} on the same server, {} of {} on this relay.",
                     hit_on_server, on_server, hit_on_relay, on_relay);
}

void append_verdict(Lines& lines, const json& session, size_t columns) {
  const json& episodes = session.at("episodes");
  for (size_t i = 0; i < episodes.size(); ++i) {
    const json& episode = episodes[i];
    append_wrapped(
        lines, fmt::format("{}  ", episode_mark(i)),
        fmt::format("From {}, for {}{}, {}. {}", clock_time(episode.at("start")),
                    length_of_time(episode.at("seconds")),
                    episode.at("ongoing") == true ? " so far" : "",
                    episode.at("description").get<std::string>(), others_sentence(episode)),
        columns);
  }
  if (episodes.empty()) {
    const size_t seconds = session.at("seconds");
    lines.push_back(seconds == 0 ? "Not one second of this session is in the history."
                                 : fmt::format("Nothing was wrong in these {}.",
                                               length_of_time(static_cast<double>(seconds))));
  }
  if (session.at("mode") == "forward") {
    append_wrapped(lines, "", "This session is only forwarded, so its RTT and loss cannot be seen.",
                   columns);
  }
}

void append_heading_of(Lines& lines, const json& session) {
  const auto text = [&session](const char* member) {
    return printable(session.at(member).get<std::string>());
  };
  lines.push_back(
      fmt::format("{}{} on route {} ({})", text("address"),
                  session.at("player").is_null() ? "" : ", player " + text("player") + ",",
                  text("route"), text("mode")));
  lines.push_back(fmt::format("as {} to {}", text("source"), text("upstream")));
  lines.push_back(fmt::format(
      "joined {}, {}", clock_time(session.at("joined"), "%Y-%m-%d %H:%M:%S %Z"),
      session.at("left").is_null() ? "still there" : "left " + clock_time(session.at("left"))));
}

}  // namespace

std::string length_of_time(double seconds) {
  const int64_t whole = std::llround(seconds);
  const auto two_units = [](int64_t count, const char* large, const char* small) {
    return fmt::format("{} {}", count / 60, large) +
           (count % 60 == 0 ? "" : fmt::format(" {} {}", count % 60, small));
  };
  if (whole < 60) return fmt::format("{} s", whole);
  return whole < 3600 ? two_units(whole, "min", "s") : two_units(whole / 60, "h", "min");
}

std::vector<std::string> draw_story(const json& report, size_t columns) {
  Lines lines;
  for (const json& session : report.at("sessions")) {
    if (!lines.empty()) lines.emplace_back();
    append_heading_of(lines, session);
    lines.emplace_back();
    append_chart(lines, session, columns);
    lines.emplace_back();
    append_verdict(lines, session, columns);
  }
  if (const size_t more = report.at("sessions_left_out"); more > 0) {
    lines.emplace_back();
    lines.push_back(fmt::format("{} older sessions match too; add the port to choose one.", more));
  }
  if (const json& horizon = report.at("forgotten_before"); horizon.is_number()) {
    lines.emplace_back();
    lines.push_back(
        fmt::format("The relay has forgotten some of what came before {}.", clock_time(horizon)));
  }
  return lines;
}

}  // namespace snaprelay::cli
