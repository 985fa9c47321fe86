#include "impair/decider.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "impair/presets.hpp"

namespace snaprelay::impair {
namespace {

using namespace std::chrono_literals;

constexpr Instant kStart{1h};
constexpr size_t kMany = 100'000;

Settings steady(const Conditions& conditions) {
  return {.steps = {{.to_client = conditions, .to_server = conditions}}};
}

struct Stream {
  size_t packets = kMany;
  Duration gap = 10ms;
  size_t size_bytes = 100;
  uint64_t seed = 1;
  Direction direction = Direction::to_client;
};

/// What became of evenly spaced packets.
struct Outcome {
  std::vector<Verdict> verdicts;
  std::vector<bool> dropped;
  /// Of those that got through.
  std::vector<double> delays_ms;
  size_t overtakes = 0;

  template <typename Predicate>
  double share(Predicate predicate) const {
    return 1.0 * std::count_if(verdicts.begin(), verdicts.end(), predicate) / verdicts.size();
  }
  double loss() const { return 1 - 1.0 * delays_ms.size() / verdicts.size(); }
  double mean_burst_packets() const {
    size_t bursts = 0;
    for (size_t i = 0; i < dropped.size(); ++i) bursts += dropped[i] && (i == 0 || !dropped[i - 1]);
    return loss() * dropped.size() / bursts;
  }
};

Outcome impaired(const Settings& settings, const Stream& stream = {}) {
  Decider decider(stream.seed, stream.direction, kStart);
  Outcome outcome;
  Instant latest{};
  for (size_t i = 0; i < stream.packets; ++i) {
    const Instant now = kStart + stream.gap * static_cast<int64_t>(i);
    const Verdict verdict = decider.decide(settings, stream.size_bytes, now);
    outcome.verdicts.push_back(verdict);
    outcome.dropped.push_back(verdict.drop.has_value());
    if (verdict.drop) continue;
    outcome.delays_ms.push_back(to_seconds(verdict.release - now) * 1000);
    outcome.overtakes += verdict.release < latest;
    latest = std::max(latest, verdict.release);
  }
  return outcome;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double covariance(const std::vector<double>& values, size_t lag) {
  const double centre = mean(values);
  double sum = 0;
  for (size_t i = lag; i < values.size(); ++i) {
    sum += (values[i] - centre) * (values[i - lag] - centre);
  }
  return sum / (values.size() - lag);
}

/// The Kolmogorov-Smirnov distance between the values and a distribution function.
double distance(std::vector<double> values, double (*expected)(double)) {
  std::sort(values.begin(), values.end());
  double largest = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    largest = std::max(largest, std::abs(expected(values[i]) - (i + 0.5) / values.size()));
  }
  return largest;
}

/// A true distribution exceeds this distance for one seed in a thousand.
const double kChanceDistance = 1.95 / std::sqrt(kMany);

// The distribution functions of 100 ms of delay with 10 ms of jitter.
double uniform_share(double ms) { return std::clamp((ms - 90) / 20, 0.0, 1.0); }
double normal_share(double ms) { return std::erfc((100 - ms) / 10 / std::sqrt(2)) / 2; }
double pareto_share(double ms) { return 1 - std::pow(1.5 + (ms - 100) / 10 * std::sqrt(0.75), -3); }

std::vector<double> jittered(Distribution distribution, double correlation = 0) {
  const Conditions conditions{
      .delay = 100ms, .jitter = 10ms, .distribution = distribution, .correlation = correlation};
  return impaired(steady(conditions)).delays_ms;
}

TEST(Delay, IsExact) {
  EXPECT_EQ(impaired({}, {.packets = 9}).delays_ms, std::vector(9, 0.0));
  for (const double ms : impaired(steady({.delay = 15500us}), {.packets = 9}).delays_ms) {
    EXPECT_DOUBLE_EQ(ms, 15.5);
  }
}

TEST(Jitter, UniformFillsItsRangeAndNoMore) {
  const std::vector<double> delays = jittered(Distribution::uniform);
  EXPECT_LT(distance(delays, uniform_share), kChanceDistance);
  EXPECT_GE(*std::min_element(delays.begin(), delays.end()), 90);
  EXPECT_LE(*std::max_element(delays.begin(), delays.end()), 110);
  EXPECT_NEAR(covariance(delays, 1) / covariance(delays, 0), 0, 0.01);
}

TEST(Jitter, NormalHasJitterAsItsStandardDeviation) {
  EXPECT_LT(distance(jittered(Distribution::normal), normal_share), kChanceDistance);
}

TEST(Jitter, ParetoKeepsTheMeanAndHasALongTail) {
  const std::vector<double> delays = jittered(Distribution::pareto);
  EXPECT_LT(distance(delays, pareto_share), kChanceDistance);
  EXPECT_NEAR(mean(delays), 100, 0.15);
  EXPECT_GT(*std::max_element(delays.begin(), delays.end()), 300);
  EXPECT_LE(*std::max_element(delays.begin(), delays.end()), 600);
}

TEST(Jitter, CorrelationLinksNeighboursAndKeepsTheDistribution) {
  const std::vector<double> delays = jittered(Distribution::normal, 0.75);
  EXPECT_NEAR(covariance(delays, 1) / covariance(delays, 0), 0.75, 0.01);
  EXPECT_LT(distance(delays, normal_share), 0.015);
  EXPECT_LT(distance(jittered(Distribution::uniform, 0.75), uniform_share), 0.015);
}

TEST(Jitter, NeverSendsIntoThePast) {
  const auto delays = impaired(steady({.delay = 1ms, .jitter = 10ms}), {.packets = 99}).delays_ms;
  EXPECT_EQ(*std::min_element(delays.begin(), delays.end()), 0);
}

TEST(Jitter, ReordersOnlyIfAllowed) {
  Conditions conditions{.delay = 50ms, .jitter = 30ms, .duplicate = 0.1};
  EXPECT_GT(impaired(steady(conditions), {.packets = 1000}).overtakes, 100U);
  conditions.reorder = false;
  const Outcome ordered = impaired(steady(conditions), {.packets = 1000});
  EXPECT_EQ(ordered.overtakes, 0U);
  EXPECT_LE(*std::max_element(ordered.delays_ms.begin(), ordered.delays_ms.end()), 80);
}

TEST(Loss, IsIndependent) {
  const Outcome outcome = impaired(steady({.loss = 0.05}));
  EXPECT_NEAR(outcome.loss(), 0.05, 0.002);
  EXPECT_NEAR(outcome.mean_burst_packets(), 1 / 0.95, 0.012);
  EXPECT_EQ(impaired(steady({.loss = 1}), {.packets = 1000}).loss(), 1);
}

TEST(Loss, BurstsLastAsLongAsTheModelSays) {
  const Outcome outcome = impaired(steady({.burst = {.enter = 0.02, .leave = 0.25}}));
  EXPECT_NEAR(outcome.loss(), 0.02 / 0.27, 0.006);
  EXPECT_NEAR(outcome.mean_burst_packets(), 4, 0.25);
}

TEST(Loss, EachGilbertElliottStateHasItsOwnRate) {
  const Conditions conditions{.loss = 0.01, .burst = {.enter = 0.05, .leave = 0.2, .loss = 0.5}};
  EXPECT_DOUBLE_EQ(conditions.mean_loss(), 0.108);
  EXPECT_NEAR(impaired(steady(conditions)).loss(), 0.108, 0.005);
}

TEST(Damage, DuplicatesAndCorruptsTheGivenShares) {
  const Outcome outcome = impaired(steady({.duplicate = 0.03, .corrupt = 0.1}), {.size_bytes = 4});
  EXPECT_NEAR(outcome.share([](auto& v) { return v.duplicate.has_value(); }), 0.03, 0.002);
  EXPECT_NEAR(outcome.share([](auto& v) { return v.corrupt_bit.has_value(); }), 0.1, 0.003);
  std::set<uint32_t> damage;
  for (const Verdict& verdict : outcome.verdicts) {
    std::array<uint8_t, 4> packet{};
    verdict.corrupt(packet);
    damage.insert(std::bit_cast<uint32_t>(packet));
  }
  EXPECT_EQ(damage.size(), 33U) << "each single bit, and none";
  EXPECT_TRUE(std::all_of(damage.begin(), damage.end(), [](auto d) { return (d & (d - 1)) == 0; }));
}

TEST(Damage, AnEmptyDatagramHasNoBitToFlip) {
  EXPECT_FALSE(
      impaired(steady({.corrupt = 1}), {.packets = 1, .size_bytes = 0}).verdicts[0].corrupt_bit);
}

TEST(Rate, PassesTheRateAndBoundsTheQueue) {
  // 1,000 bytes on the wire each millisecond, into a link that takes 8 ms for one.
  const Outcome outcome = impaired(steady({.rate_bits_per_second = 1e6, .queue_bytes = 10'000}),
                                   {.packets = 10'000, .gap = 1ms, .size_bytes = 972});
  EXPECT_NEAR(1 - outcome.loss(), 1.0 / 8, 0.002);
  EXPECT_DOUBLE_EQ(outcome.delays_ms.front(), 8);
  EXPECT_NEAR(*std::max_element(outcome.delays_ms.begin(), outcome.delays_ms.end()), 80, 1);
  EXPECT_EQ(outcome.share([](auto& v) { return v.drop && v.drop != DropReason::rate; }), 0);
}

TEST(Rate, AnIdleLinkTakesAPacketLargerThanItsQueue) {
  const Settings settings = steady({.rate_bits_per_second = 1e6, .queue_bytes = 0});
  EXPECT_EQ(impaired(settings, {.packets = 100, .size_bytes = 972}).loss(), 0);
}

TEST(Spells, ABlackoutTakesTheEndOfEachPeriod) {
  const Outcome outcome = impaired(steady({.blackout = {1s, 200ms}}), {.packets = 300});
  for (size_t i = 0; i < 300; ++i) EXPECT_EQ(outcome.dropped[i], i % 100 >= 80) << i;
  EXPECT_EQ(outcome.verdicts[80].drop, DropReason::blackout);
}

TEST(Spells, ASpikeHoldsUpWhatFollowsIt) {
  const Outcome outcome = impaired(
      steady({.delay = 5ms, .spike = {1s, 100ms}, .spike_delay = 200ms}), {.packets = 200});
  EXPECT_DOUBLE_EQ(outcome.delays_ms[89], 5);
  EXPECT_DOUBLE_EQ(outcome.delays_ms[90], 205);
  EXPECT_DOUBLE_EQ(outcome.delays_ms[100], 195);
  EXPECT_DOUBLE_EQ(outcome.delays_ms[120], 5);
  EXPECT_DOUBLE_EQ(outcome.delays_ms[190], 205);
  EXPECT_EQ(outcome.overtakes, 0U);
}

TEST(Sequence, StaysAtItsLastStepOrRepeats) {
  Settings settings{.steps = {{.length = 2s}, {.length = 1s, .to_client = {.loss = 1}}}};
  Stream stream{.packets = 6, .gap = 1s};
  EXPECT_EQ(impaired(settings, stream).dropped, (std::vector<bool>{0, 0, 1, 1, 1, 1}));
  settings.repeat = true;
  EXPECT_EQ(impaired(settings, stream).dropped, (std::vector<bool>{0, 0, 1, 0, 0, 1}));
  stream.direction = Direction::to_server;
  EXPECT_EQ(impaired(settings, stream).loss(), 0);
  EXPECT_FALSE(settings.active(Direction::to_server));
}

TEST(Seed, FixesTheDecisionsWhateverTheTiming) {
  const Settings settings = steady({.delay = 20ms, .jitter = 10ms, .loss = 0.2});
  const Outcome first = impaired(settings, {.packets = 500});
  const Outcome again = impaired(settings, {.packets = 500, .gap = 3ms, .size_bytes = 7});
  EXPECT_EQ(first.dropped, again.dropped);
  EXPECT_EQ(first.delays_ms, again.delays_ms);
  EXPECT_EQ(first.dropped, impaired(steady({.loss = 0.2}), {.packets = 500}).dropped);
  EXPECT_NE(first.dropped, impaired(settings, {.packets = 500, .seed = 2}).dropped);
  EXPECT_NE(first.dropped,
            impaired(settings, {.packets = 500, .direction = Direction::to_server}).dropped);
}

TEST(Presets, GiveTheirLossAndAboutTheirDelay) {
  for (const Preset& preset : presets()) {
    SCOPED_TRACE(preset.name);
    const Conditions& asked = preset.conditions.to_client;
    const Outcome outcome =
        impaired({.steps = {preset.conditions}}, {.packets = 20'000, .gap = 50ms});
    EXPECT_NEAR(outcome.loss(), asked.mean_loss(), asked.mean_loss() * 0.2 + 0.001);
    EXPECT_NEAR(mean(outcome.delays_ms), to_seconds(asked.delay) * 1000,
                to_seconds(asked.delay / 20 + asked.spike_delay / 20) * 1000);
    EXPECT_EQ(outcome.overtakes, 0U);
  }
}

}  // namespace
}  // namespace snaprelay::impair
