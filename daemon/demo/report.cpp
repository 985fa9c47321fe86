#include "demo/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "demo/embedded.hpp"

namespace snaprelay::demo {
namespace {

double per_frame(uint64_t bytes, const Results& results) {
  return static_cast<double>(bytes) / std::max<uint64_t>(results.frames, 1);
}

std::string repair_text(const Results& results) {
  if (!results.repair) return "repair off; `--repair auto` rebuilds what is lost";
  return fmt::format("repair auto: {:.1f}% lost after it, for {:.1f} of those bytes",
                     results.loss_after_repair_percent, per_frame(results.repair_bytes, results));
}

std::string scores_json(std::span<const Standing> courts) {
  std::vector<std::string> members;
  for (const Standing& court : courts) {
    const Score& score = court.score;
    members.push_back(fmt::format(
        R"(    "{}": {{"delay_ms": {:.2f}, "frozen_percent": {:.3f}, "jump_percent": {:.3f}, )"
        R"("out_of_field_percent": {:.3f}, "worst_error_px": {:.1f}, "paddle_lag_px": {:.1f}, "frames": {}}})",
        court.name, score.delay_ms, score.frozen_percent, score.jump_percent,
        score.out_of_field_percent, score.worst_error_px, score.paddle_lag_px, score.frames));
  }
  return fmt::format("{{\n{}\n  }}", fmt::join(members, ",\n"));
}

/// Each is [ms, ball x, ball y, left y, right y, verdict, true x, true y].
std::string pictures_json(const Standing& court) {
  std::vector<std::string> rows;
  for (const auto& [at, world, verdict] : court.pictures) {
    const Ball truth = ball_at(to_seconds(at));
    rows.push_back(fmt::format("[{:.1f},{:.1f},{:.1f},{:.0f},{:.0f},{},{:.1f},{:.1f}]",
                               1000 * to_seconds(at), world.ball.x, world.ball.y,
                               world.paddles[0].y, world.paddles[1].y, static_cast<int>(verdict),
                               truth.x, truth.y));
  }
  return fmt::format(R"("{}": [{}])", court.name, fmt::join(rows, ","));
}

}  // namespace

std::string summary_text(const Results& results) {
  const double before = per_frame(results.payload_bytes, results);
  const double after = per_frame(results.wire_bytes, results);
  std::string text = fmt::format(
      "after {:.0f} s: {} snapshots of {:.0f} bytes took {:.1f} bytes each on the wire ({:.0f}%)\n"
      "RTT {:.1f} ms, loss {:.1f}%, resends {}\n{}\n\n"
      "strategy          delay    frozen     jumps   out of field   own paddle lag\n",
      to_seconds(results.played), results.frames, before, after,
      before > 0 ? 100 * after / before : 0, 1000 * to_seconds(results.rtt), results.loss_percent,
      results.resends, repair_text(results));
  for (const Standing& court : results.courts) {
    const Score& score = court.score;
    text += fmt::format("{:<13} {:6.1f} ms {:8.2f}% {:8.2f}% {:13.2f}% {:13.1f} px\n", court.name,
                        score.delay_ms, score.frozen_percent, score.jump_percent,
                        score.out_of_field_percent, score.paddle_lag_px);
  }
  return text +
         "\nlow_latency: interpolate with no spare tick.\n"
         "dejitter: an unmodified game, behind a decode route with `dejitter: auto`.\n";
}

std::string summary_json(const Results& results) {
  const std::span courts(results.courts);
  const size_t strategies = strategy_styles().size();
  return fmt::format(
      R"({{
  "version": 1,
  "seconds": {:.2f},
  "frames": {},
  "raw_bytes_per_frame": {:.2f},
  "wire_bytes_per_frame": {:.2f},
  "rtt_ms": {:.2f},
  "loss_percent": {:.2f},
  "repair": {},
  "loss_after_repair_percent": {:.2f},
  "repair_bytes_per_frame": {:.2f},
  "resends": {},
  "strategies": {},
  "variants": {}
}}
)",
      to_seconds(results.played), results.frames, per_frame(results.payload_bytes, results),
      per_frame(results.wire_bytes, results), 1000 * to_seconds(results.rtt), results.loss_percent,
      results.repair, results.loss_after_repair_percent, per_frame(results.repair_bytes, results),
      results.resends, scores_json(courts.first(strategies)),
      scores_json(courts.subspan(strategies)));
}

std::string replay_page(const Results& results) {
  std::vector<std::string> courts;
  courts.reserve(results.courts.size());
  for (const Standing& court : results.courts) courts.push_back(pictures_json(court));
  constexpr std::string_view kPlaceholder = "RUN_DATA";
  std::string page = kPageTemplate;
  return page.replace(page.find(kPlaceholder), kPlaceholder.size(),
                      fmt::format(R"({{"summary": {}, "pictures": {{{}}}}})", summary_json(results),
                                  fmt::join(courts, ",\n")));
}

}  // namespace snaprelay::demo
