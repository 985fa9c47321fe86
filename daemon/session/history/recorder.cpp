#include "session/history/recorder.hpp"

#include <utility>

namespace snaprelay::history {
namespace {

/// A mean wait of about two ticks means a standing queue.
constexpr Duration kQueueingWait = std::chrono::milliseconds(25);
/// With fewer of its ticks than this, a client's uneven gaps may be loss, which a forward session
/// cannot see.
constexpr double kCompleteShare = 0.9;

/// Fewer may all be on their way, or lost by chance.
constexpr uint64_t kFewestUnackedFrames = 4;

/// A total that has fallen, as that of missing packets does when one comes late, must first make
/// that up.
uint64_t growth(uint64_t& before, uint64_t total) {
  return total > before ? total - std::exchange(before, total) : 0;
}

void set_mean(Span& mean, uint8_t& samples, Duration sum, uint64_t count) {
  if (count == 0) return;
  mean = Span(sum / static_cast<int64_t>(count));
  samples = static_cast<uint8_t>(std::min<uint64_t>(count, UINT8_MAX));
}

Losses losses_of(uint64_t packets, uint64_t lost) {
  // Scaled down together, so that the share stays true.
  const uint64_t scale = std::max(packets, lost) / UINT16_MAX + 1;
  return {static_cast<uint16_t>(std::max(packets, lost) / scale),
          static_cast<uint16_t>(lost / scale)};
}

}  // namespace

void Recorder::start(const link::Stats& stats) {
  Second unused;
  if (coded_) close_link(unused, stats);
}

Second Recorder::close_second(const link::Stats& stats, Instant now, Duration late) {
  Second second;
  second.wait = Span(std::max(longest_wait_, late));
  second.queueing = datagrams_ > 0 && total_wait_ >= kQueueingWait * datagrams_;
  second.shed = saturated(shed_);
  coded_ ? close_link(second, stats) : close_plain(second);
  pauses_.close_second(second, now);
  total_wait_ = longest_wait_ = gap_changes_ = {};
  datagrams_ = shed_ = 0;
  return second;
}

void Recorder::close_link(Second& second, const link::Stats& stats) {
  const uint64_t trips = growth(before_.rtt_samples, stats.rtt_samples);
  set_mean(second.rtt, second.rtt_samples, stats.rtt_sum - before_.rtt_sum, trips);

  // Only round trips show the jitter of the way out. That of the way in has more samples.
  set_mean(second.jitter, second.jitter_samples, stats.rtt_change_sum - before_.rtt_change_sum,
           trips);
  const uint64_t transits = growth(before_.jitter_samples, stats.jitter_samples);
  const Duration inbound_jitter = stats.jitter_sum - before_.jitter_sum;
  if (inbound_jitter > second.jitter.get() * static_cast<int64_t>(transits)) {
    set_mean(second.jitter, second.jitter_samples, inbound_jitter, transits);
  }
  before_.rtt_sum = stats.rtt_sum;
  before_.rtt_change_sum = stats.rtt_change_sum;
  before_.jitter_sum = stats.jitter_sum;

  const uint64_t received = growth(before_.packets_received, stats.packets_received);
  const uint64_t missing = growth(before_.packets_missing, stats.packets_missing);
  second.losses[inbound_] = losses_of(received + missing, missing);
  const uint64_t judged = growth(before_.packets_judged, stats.packets_judged);
  second.losses[opposite(inbound_)] =
      losses_of(judged, growth(before_.packets_lost, stats.packets_lost));
  if (judged > 0) before_.frames_sent = stats.frames_sent;
  second.unacked = received > 0 && stats.frames_sent >= before_.frames_sent + kFewestUnackedFrames;
  const uint64_t left_out = growth(before_.congestion_drops, stats.congestion_drops);
  second.line_full = left_out > 0 && second.shed == 0;
  second.shed = saturated(static_cast<int64_t>(second.shed + left_out));
  // A client sends at least every 500 ms, and its server answers.
  second.link_silent = received == 0;
}

// With no time stamps, jitter is how much one gap between a steady client's ticks differs from the
// last.
void Recorder::close_plain(Second& second) const {
  const Cadence& client = pauses_.client();
  if (client.steady() && client.ticks() >= kCompleteShare * client.ticks_per_second()) {
    set_mean(second.jitter, second.jitter_samples, gap_changes_, client.ticks());
  }
}

}  // namespace snaprelay::history
