#pragma once

#include <vector>

#include "session/history/episode.hpp"
#include "session/history/scorer.hpp"

namespace snaprelay::history {

/// What has become certain since the last call.
struct Findings {
  std::vector<Episode> ended;
  /// Seconds that have turned out to be part of an episode, by cause.
  std::array<uint32_t, kCauses> lagging_seconds{};
};

/// Finds the episodes in one session's seconds, as they come.
///
/// For each cause it keeps a cumulative sum of the scores that never falls below 0 (Page's CUSUM).
/// A run whose sum reaches 1 is an episode, from the run's first second to its peak. So a severe
/// fault is named at once, and a mild one when it has lasted.
class Diagnosis {
 public:
  explicit Diagnosis(Direction inbound) : scorer_(inbound) {}

  /// Seconds come in order, with none left out.
  void add(const Second& second, Instant start, Findings& findings);
  /// The session has ended.
  void finish(Findings& findings);
  /// Appends the episodes that have begun and are not yet among the findings.
  void list_open(std::vector<Episode>& episodes) const;

 private:
  struct Run {
    /// Up to the peak.
    Episode episode;
    /// Up to now.
    Summary so_far;
    double sum = 0;
    double peak = 0;
    uint32_t counted_seconds = 0;
    /// Of a stall: whether all its evidence is one unbroken pause.
    bool one_pause = true;

    bool proven() const { return peak >= 1; }
    uint32_t seconds_past_peak() const { return so_far.seconds - episode.summary.seconds; }
  };

  /// False if the run is over.
  static bool advance(Run& run, const Second& second, double score, Findings& findings);
  static void count(Run& run, Findings& findings);
  static void end(Run& run, Findings& findings);

  Scorer scorer_;
  /// At most one for each cause, and usually none.
  std::vector<Run> runs_;
};

}  // namespace snaprelay::history
