#include "impair/decider.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/assert.hpp"
#include "base/ip_headers.hpp"
#include "base/random.hpp"

namespace snaprelay::impair {
namespace {

/// Pareto's tail has no end, but a queue must.
constexpr double kMaxParetoDeviations = 50;
/// Of Pareto's distribution with shape 3, the lowest whole shape that has a variance.
constexpr double kParetoMean = 1.5;
constexpr double kParetoVariance = 0.75;
/// Each packet has its own range of seeds, with one for each kind of draw.
constexpr int kDrawBits = 8;

bool during(const Spell& spell, Duration elapsed) {
  return spell.every > Duration{} && elapsed % spell.every >= spell.every - spell.length;
}

/// Maps a standard normal value to the same quantile of the distribution, in units of `jitter`.
double deviation(Distribution distribution, double score) {
  const double above = std::erfc(score / std::numbers::sqrt2) / 2;
  switch (distribution) {
    case Distribution::uniform:
      return 1 - 2 * above;
    case Distribution::pareto:
      return std::min((1 / std::cbrt(above) - kParetoMean) / std::sqrt(kParetoVariance),
                      kMaxParetoDeviations);
    case Distribution::normal:
      break;
  }
  return score;
}

}  // namespace

enum class Decider::Draw : uint8_t { burst, loss, radius, angle, duplicate, corrupt, bit };

Decider::Decider(uint64_t seed, Direction direction, Instant start)
    : seed_(mix_bits(seed) ^ mix_bits(static_cast<uint64_t>(direction) + 1)),
      start_(start),
      direction_(direction) {}

// A draw depends only on the seed, the packet's number and its purpose, so adding jitter to a test
// does not change which packets are lost.
double Decider::uniform(Draw draw) const {
  return Random(seed_ + (packets_ << kDrawBits) + static_cast<uint64_t>(draw)).unit();
}

bool Decider::lost(const Conditions& conditions) {
  const Burst& burst = conditions.burst;
  if (burst.enter <= 0) {
    in_burst_ = false;
  } else if (uniform(Draw::burst) < (in_burst_ ? burst.leave : burst.enter)) {
    in_burst_ = !in_burst_;
  }
  return uniform(Draw::loss) < (in_burst_ ? burst.loss : conditions.loss);
}

// Correlating normal scores, rather than averaging delays, leaves the distribution as it was asked.
Duration Decider::next_jitter(const Conditions& conditions) {
  if (conditions.jitter <= Duration{}) return {};
  double score = std::sqrt(-2 * std::log(1 - uniform(Draw::radius))) *
                 std::cos(2 * std::numbers::pi * uniform(Draw::angle));
  if (jitter_score_) {
    const double correlation = conditions.correlation;
    score = correlation * *jitter_score_ + std::sqrt(1 - correlation * correlation) * score;
  }
  jitter_score_ = static_cast<float>(score);
  return from_seconds(to_seconds(conditions.jitter) * deviation(conditions.distribution, score));
}

std::optional<Instant> Decider::pass_bottleneck(const Conditions& conditions, size_t size_bytes,
                                                Instant now) {
  if (conditions.rate_bits_per_second <= 0) return now;
  const double bytes_per_second = conditions.rate_bits_per_second / 8;
  const auto wire_bytes = static_cast<double>(size_bytes + udp_header_bytes(/*ipv6=*/false));
  const Instant starts_at = std::max(now, bottleneck_free_at_);
  const double waiting_bytes = to_seconds(starts_at - now) * bytes_per_second;
  if (starts_at > now && waiting_bytes + wire_bytes > static_cast<double>(conditions.queue_bytes)) {
    return std::nullopt;
  }
  bottleneck_free_at_ = starts_at + from_seconds(wire_bytes / bytes_per_second);
  return bottleneck_free_at_;
}

Verdict Decider::decide(const Settings& settings, size_t size_bytes, Instant now) {
  ++packets_;
  const Duration elapsed = std::max(now - start_, Duration{});
  const Conditions& conditions = settings.at(direction_, elapsed);
  // These advance for every packet, so that what is dropped does not shift later decisions.
  const bool is_lost = lost(conditions);
  const Duration jitter = next_jitter(conditions);

  if (during(conditions.blackout, elapsed)) return {.drop = DropReason::blackout};
  if (is_lost) return {.drop = DropReason::loss};
  const std::optional<Instant> sent = pass_bottleneck(conditions, size_bytes, now);
  if (!sent) return {.drop = DropReason::rate};

  const bool in_spike = during(conditions.spike, elapsed);
  const Duration spike = in_spike ? conditions.spike_delay : Duration{};
  Verdict verdict;
  verdict.release = *sent + std::max(conditions.delay + jitter, Duration{}) + spike;
  // A spike is a queue that stalls: what follows it waits its turn, even where jitter may reorder.
  if (!conditions.reorder || !in_spike) verdict.release = std::max(verdict.release, not_before_);
  if (!conditions.reorder || in_spike) not_before_ = std::max(not_before_, verdict.release);

  if (uniform(Draw::duplicate) < conditions.duplicate) {
    if (const auto copy_sent = pass_bottleneck(conditions, size_bytes, now)) {
      verdict.duplicate = verdict.release + (*copy_sent - *sent);
      if (!conditions.reorder) not_before_ = *verdict.duplicate;
    }
  }
  if (size_bytes > 0 && uniform(Draw::corrupt) < conditions.corrupt) {
    verdict.corrupt_bit =
        static_cast<uint32_t>(uniform(Draw::bit) * static_cast<double>(size_bytes * 8));
  }
  SNAPRELAY_ASSERT(verdict.release >= now);
  return verdict;
}

}  // namespace snaprelay::impair
