#include "session/history/diagnosis.hpp"

#include <algorithm>

#include "session/history/pauses.hpp"

namespace snaprelay::history {
namespace {

/// A run is over when this many seconds have brought no new peak. Stalls come farther apart.
constexpr uint32_t kPatienceSeconds = 4;
constexpr uint32_t kStallPatienceSeconds = 10;
/// The signs of a map load come after the server's pause. Up to this length, a lone pause waits for
/// them before it counts as lag.
constexpr uint32_t kLongestMapLoadSeconds = 15;

}  // namespace

void Diagnosis::add(const Second& second, Instant start, Findings& findings) {
  const Scores scores = scorer_.score(second);
  for (size_t i = 0; i < kCauses; ++i) {
    const auto cause = static_cast<Cause>(i);
    const auto has_cause = [cause](const Run& run) { return run.episode.cause == cause; };
    if (scores[cause] > 0 && std::none_of(runs_.begin(), runs_.end(), has_cause)) {
      runs_.push_back({{.start = start, .cause = cause, .usual = scorer_.usual(cause)}});
    }
  }
  for (auto run = runs_.begin(); run != runs_.end();) {
    run = advance(*run, second, scores[run->episode.cause], findings) ? run + 1 : runs_.erase(run);
  }
}

bool Diagnosis::advance(Run& run, const Second& second, double score, Findings& findings) {
  const bool stall = run.episode.cause == Cause::server_stall;
  if (stall && score > 0) {
    const bool long_pause = second.gap[Direction::to_client].get() >= Pauses::kLongPause;
    run.one_pause = run.one_pause && long_pause && run.seconds_past_peak() == 0;
  }
  const bool may_be_map_load = stall && run.one_pause && run.counted_seconds == 0;
  if (may_be_map_load && second.map_load) return false;

  run.so_far.add(second);
  run.sum += score;
  if (run.sum > run.peak) {
    run.peak = run.sum;
    run.episode.summary = run.so_far;
  }
  if (!may_be_map_load || run.episode.summary.seconds > kLongestMapLoadSeconds)
    count(run, findings);
  const uint32_t patience = stall ? kStallPatienceSeconds : kPatienceSeconds;
  if (run.sum > 0 && run.seconds_past_peak() < patience) return true;
  end(run, findings);
  return false;
}

void Diagnosis::count(Run& run, Findings& findings) {
  if (!run.proven()) return;
  const uint32_t seconds = run.episode.summary.seconds;
  findings.lagging_seconds[static_cast<size_t>(run.episode.cause)] += seconds - run.counted_seconds;
  run.counted_seconds = seconds;
}

void Diagnosis::end(Run& run, Findings& findings) {
  count(run, findings);
  if (run.proven()) findings.ended.push_back(run.episode);
}

void Diagnosis::finish(Findings& findings) {
  for (Run& run : runs_) end(run, findings);
  runs_.clear();
}

void Diagnosis::list_open(std::vector<Episode>& episodes) const {
  for (const Run& run : runs_) {
    if (!run.proven()) continue;
    episodes.push_back(run.episode);
    episodes.back().ongoing = run.seconds_past_peak() <= 1;
  }
}

}  // namespace snaprelay::history
