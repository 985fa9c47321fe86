#include "link/repair/repair_policy.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::link {
namespace {

// The figures were found with tests/sim/repair_test.cpp.

/// From this many losses a tick, every tick has a row, so that a single loss costs one tick.
constexpr double kLossesForRowEachTick = 0.02;
/// Beyond these losses a tick, each further loss earns these rows. They keep up with a run of bad
/// luck within a few ticks.
constexpr double kLossesForMoreRows = 0.06;
constexpr double kRowsPerLoss = 2.5;
/// More would make repair the cause of the loss.
constexpr double kMostCountedLoss = 0.4;
/// A loss stalls a chain, so even a clean path gets a row with every fourth chained frame.
constexpr double kLeastRowsPerChainedSource = 0.25;
/// Rows for a larger frame that no chain pays for could fill a narrow line before the first ACK
/// tells of it. They begin with the first loss.
constexpr size_t kLargestCheapSourceBytes = 128;
constexpr double kLossForSecondCover = 0.01;
/// On a bursty path an overdue ACK is the first sign of a burst, and rows sent then mend it a round
/// trip sooner than resends. They are saved up between bursts. A longer silence is an outage.
constexpr double kRowsAfterBurst = 3;
constexpr double kMostRowsBetweenBursts = 0.75;
constexpr Duration kLongestBurst = std::chrono::milliseconds(150);
/// Above this, a chain stalls so often that fresh frames are fewer than without repair.
constexpr double kMostLossForChains = 0.15;
/// The same for a chain that has only resends to mend it.
constexpr double kMostLossForBareChains = 0.02;
/// Sources closer together than this belong to one tick.
constexpr Duration kSameTick = std::chrono::milliseconds(1);
/// How long rows stay off after congestion. It doubles if they bring the congestion back.
constexpr Duration kShortestYield = std::chrono::seconds(2);
constexpr Duration kLongestYield = std::chrono::seconds(64);
/// Loss that rows cause themselves soon passes this, since it earns more rows.
constexpr double kSuspectLoss = 0.3;

}  // namespace

void RepairPolicy::on_congestion(Instant now) {
  if (!yielding(now)) {
    const bool relapse = now - yield_until_ < kLongestYield;
    yield_for_ = std::clamp(relapse ? 2 * yield_for_ : Duration{}, kShortestYield, kLongestYield);
  }
  yield_until_ = now + yield_for_;
  congested_until_ = now + kShortestYield;
}

// A policer drops without queueing, so the sending rate takes it for random loss. Only going
// without rows for a while tells the two apart.
void RepairPolicy::watch_for_policer(Instant now) {
  if (yielding(now)) return;
  if (std::exchange(on_trial_, false) && loss_.recent_rate() > kSuspectLoss / 2) {
    next_trial_at_ = now + kLongestYield;
    yield_for_ = {};
  }
  if (loss_.recent_rate() < kSuspectLoss || now < next_trial_at_) return;
  on_trial_ = true;
  on_congestion(now);
}

double RepairPolicy::rows_for_tick(size_t sources) const {
  const double losses = std::min(loss_.rate(), kMostCountedLoss) * static_cast<double>(sources);
  return std::min(losses / kLossesForRowEachTick, 1.0) +
         kRowsPerLoss * std::max(losses - kLossesForMoreRows, 0.0);
}

double RepairPolicy::rows_for_source(size_t bytes, bool chained, Duration ack_overdue_by,
                                     Instant now) {
  if (now - last_source_at_ >= kSameTick) {
    sources_in_tick_ = 0;
    last_source_at_ = now;
  }
  watch_for_policer(now);
  rows_are_costly_ = !chained && bytes > kLargestCheapSourceBytes;
  if (yielding(now) || (rows_are_costly_ && !loss_.has_seen_loss())) return 0;
  const double before = rows_for_tick(sources_in_tick_++);
  const double rows = rows_for_tick(sources_in_tick_) - before;
  if (sources_in_tick_ > 1) return rows;
  if (bursty()) {
    const bool in_burst = ack_overdue_by > Duration{} && ack_overdue_by < kLongestBurst;
    return in_burst ? kRowsAfterBurst : std::min(rows, kMostRowsBetweenBursts);
  }
  return chained ? std::max(rows, kLeastRowsPerChainedSource) : rows;
}

uint8_t RepairPolicy::covers_wanted(bool chained) const {
  if (loss_.rate() < kLossForSecondCover) return 1;
  // Too short a row stalls a whole chain until a resend comes, and a chain's rows are cheap.
  return chained ? 3 : 2;
}

bool RepairPolicy::may_chain(Instant now) const {
  // A chain is smaller than frames coded against the ACK, so congestion alone does not end it.
  return !loss_.bursty() &&
         loss_.rate() <= (yielding(now) ? kMostLossForBareChains : kMostLossForChains);
}

}  // namespace snaprelay::link
