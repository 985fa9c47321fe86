// The thresholds were set against tests/session/diagnosis_test.cpp, which measures how often the
// cause is right and how often a healthy session gets an episode.
#include "session/history/scorer.hpp"

#include <cmath>

#include "session/history/pauses.hpp"

namespace snaprelay::history {
namespace {

/// The most that a second gives to a cause that needs two of them, and what a good second takes.
constexpr double kBadSecond = 0.55;
constexpr double kGoodSecond = -0.3;
/// Stalls come seconds apart, so the evidence of one must last: two within 10 s prove the cause.
constexpr double kShortStall = 0.7;
constexpr double kSecondWithoutStall = -0.04;

/// A wait that a player feels, and one that proves overload alone.
constexpr double kFeltWaitMs = 100;
constexpr double kProvingWaitMs = 800;
/// What waited through an overload or for impairment is read, and ACKed, in the next second.
constexpr uint8_t kMaskedSecondsAfter = 2;

/// Loss is a sequential likelihood-ratio test of a bad line against the worst healthy one.
constexpr double kHealthyLoss = 0.01;
constexpr double kBadLoss = 0.07;
/// The log-likelihood ratio that proves loss. Each 1 more makes false alarms e times rarer.
constexpr double kProvingRatio = 12.5;
/// One burst is no episode, unless it takes this share of a second's packets.
constexpr double kOutageShare = 0.4;
constexpr double kOneBurst = 0.8;

/// Midway between the noise of a second's mean and the least rise that must be found, 40 ms.
constexpr double kLatencyRiseMs = 24;
/// A rise this far past the threshold makes a whole bad second.
constexpr double kLatencyMarginMs = 10;
/// Bad for any fast game, even if the session never had better.
constexpr double kAlwaysHighRttMs = 250;
/// Jitter delays packets by about this many times its own size, which is no second fault.
constexpr double kDelayPerJitter = 3;

/// Jitter is high at this factor of the usual, within these bounds. The lower is just above what
/// a transit of 5 to 26 ms each way gives.
constexpr double kJitterRise = 1.35;
constexpr double kLeastHighJitterMs = 11;
constexpr double kAlwaysHighJitterMs = 25;
/// Cube 2's client makes 9 to 23 ms by itself, which a forward session cannot tell from the
/// network.
constexpr double kEvenClientJitterMs = 4;
/// The standard errors above that threshold which prove it.
constexpr double kProvingJitterErrors = 4;
/// A step in latency is one large change as it begins and one as it ends, so jitter needs three
/// seconds.
constexpr double kJitterySecond = 0.4;

/// A baseline is believed from this many samples, and remembers about this many seconds.
constexpr uint32_t kFewestBaselineSamples = 12;
constexpr uint32_t kBaselineSeconds = 20;
/// A figure that stays up for this long is the session's new normal, as after a change of path.
constexpr uint16_t kNewNormalSeconds = 300;

double score_loss(const Losses& losses) {
  static const double kPerLost = std::log(kBadLoss / kHealthyLoss);
  static const double kPerArrived = std::log((1 - kBadLoss) / (1 - kHealthyLoss));
  const double ratio = losses.lost * kPerLost + (losses.packets - losses.lost) * kPerArrived;
  const bool outage = losses.lost >= kOutageShare * losses.packets;
  return std::min(ratio / kProvingRatio, outage ? 1 : kOneBurst);
}

double score_overload(const Second& second) {
  if (second.wait.ms() >= kProvingWaitMs) return 1;
  const bool bad =
      (second.shed > 0 && !second.line_full) || second.queueing || second.wait.ms() >= kFeltWaitMs;
  return bad ? kBadSecond : kGoodSecond;
}

double score_stalls(const Second& second) {
  if (second.stalls == 0) return kSecondWithoutStall;
  if (second.gap[Direction::to_client].get() >= Pauses::kLongPause) return 1;
  return std::min(second.stalls * kShortStall, 1.0);
}

/// Counts down the seconds for which something hides other causes. True while it does.
bool mask(uint8_t& seconds_left, bool present) {
  if (present) seconds_left = kMaskedSecondsAfter;
  if (seconds_left == 0) return false;
  --seconds_left;
  return true;
}

}  // namespace

void Scorer::Baseline::learn(double sample_ms, uint32_t count) {
  seconds_above = 0;
  samples = saturated(std::min<uint32_t>(
      samples + count, std::max(kBaselineSeconds * count, 4 * kFewestBaselineSamples)));
  ms += static_cast<float>((sample_ms - ms) * count / samples);
}

bool Scorer::Baseline::known() const { return samples >= kFewestBaselineSamples; }

Scores Scorer::score(const Second& second) {
  Scores scores;
  for (size_t i = 0; i < kCauses; ++i) scores[static_cast<Cause>(i)] = kGoodSecond;
  scores[Cause::server_stall] = kSecondWithoutStall;
  scores[Cause::impairment] = second.impaired ? 1 : kGoodSecond;
  scores[Cause::relay_overload] = score_overload(second);
  if (mask(relay_masks_, scores[Cause::relay_overload] > 0)) return scores;

  const bool beside_server = inbound_ == Direction::to_server;
  const bool network_hidden = mask(network_masks_, second.impaired || second.link_silent);
  if (!second.impaired && second.client_silent && !second.unacked) scores[Cause::client_silent] = 1;
  if (!second.impaired && second.link_silent) {
    double& silence = scores[beside_server ? Cause::client_silent : Cause::downlink_loss];
    silence = std::max(silence, kBadSecond);
  }
  if (!network_hidden) {
    scores[Cause::downlink_loss] = score_loss(second.losses[Direction::to_client]);
    scores[Cause::uplink_loss] = score_loss(second.losses[Direction::to_server]);
    double& outbound_loss = scores[beside_server ? Cause::downlink_loss : Cause::uplink_loss];
    if (second.unacked) outbound_loss = kBadSecond;
    // A line that is a little too slow loses nothing, because the link leaves frames out.
    if (second.line_full) outbound_loss = std::max(outbound_loss, kBadSecond);
    scores[Cause::jitter] = score_jitter(second);
    scores[Cause::high_latency] = score_latency(second, scores[Cause::jitter] > 0);
  }
  // Beside the player, the server's frames have crossed the network, which makes gaps of its own.
  const bool gaps_explained =
      !beside_server && (network_hidden || scores[Cause::downlink_loss] > 0 ||
                         scores[Cause::jitter] > 0 || scores[Cause::high_latency] > 0);
  if (!gaps_explained) scores[Cause::server_stall] = score_stalls(second);
  return scores;
}

double Scorer::score_jitter(const Second& second) {
  if (second.jitter_samples == 0) return 0;
  const double jitter_ms = second.jitter.ms();
  const double high_ms = jitter_.known() ? std::clamp(kJitterRise * jitter_.ms, kLeastHighJitterMs,
                                                      kAlwaysHighJitterMs)
                                         : kAlwaysHighJitterMs;
  // The changes are about as spread as they are large.
  const double errors = (jitter_ms - high_ms) / high_ms * std::sqrt(second.jitter_samples);
  // Without a link, only a client that is known to tick evenly shows the network's part.
  const bool telling =
      second.losses[inbound_].packets > 0 || (jitter_.known() && jitter_.ms <= kEvenClientJitterMs);
  const double score = !telling
                           ? kGoodSecond
                           : std::clamp(errors / kProvingJitterErrors, kGoodSecond, kJitterySecond);
  // A second that is only a little high is learnt too, or the baseline would be too low.
  const bool calm = score < kJitterySecond / 2;
  if (!calm && ++jitter_.seconds_above >= kNewNormalSeconds) jitter_ = {};
  if (calm || !jitter_.known()) jitter_.learn(jitter_ms, second.jitter_samples);
  return score;
}

double Scorer::score_latency(const Second& second, bool jittery) {
  if (second.rtt_samples == 0) return 0;
  const double rtt_ms = second.rtt.ms();
  double high_ms =
      rtt_.known() ? std::min(rtt_.ms + kLatencyRiseMs, kAlwaysHighRttMs) : kAlwaysHighRttMs;
  // The mean of a few uneven round trips may be far off.
  high_ms += jitter_.ms / std::sqrt(second.rtt_samples);
  if (jittery) high_ms += kDelayPerJitter * std::max(second.jitter.ms() - jitter_.ms, 0.0);
  const double score =
      std::clamp(kBadSecond * (rtt_ms - high_ms) / kLatencyMarginMs, kGoodSecond, kBadSecond);
  // A baseline from a bad start must not hide the next rise.
  const bool fell =
      rtt_ms < rtt_.ms - kLatencyRiseMs && second.rtt_samples >= kFewestBaselineSamples;
  if (fell || (score > 0 && ++rtt_.seconds_above >= kNewNormalSeconds)) rtt_ = {};
  if (!rtt_.known() || (score <= 0 && !jittery)) rtt_.learn(rtt_ms, second.rtt_samples);
  return score;
}

Span Scorer::usual(Cause cause) const {
  if (cause != Cause::high_latency && cause != Cause::jitter) return {};
  return Span(from_seconds((cause == Cause::jitter ? jitter_ : rtt_).ms / 1000));
}

}  // namespace snaprelay::history
