#include "link/transport/send_rate.hpp"

namespace snaprelay::link {
namespace {

using namespace std::chrono_literals;

/// 16 kbit/s. No game is played on less, and one packet must not close the line for seconds.
constexpr double kLeastRate = 2000;
/// The queue that is kept on the line: enough to keep it busy between ACKs, and about one tick. A
/// shallow queue gets half of what it was seen to hold.
constexpr Duration kLongestTarget = 20ms;
constexpr Duration kShortestTarget = 4ms;
/// A wait this far over the target means that the line has shrunk.
constexpr Duration kOvershoot = 30ms;
/// So does a rate that has slid to this share of the last cut's, unless the route got longer.
constexpr double kSlideShare = 0.7;
/// The first step keeps within a tenth of the line; doubling it finds a much faster one in a
/// second.
constexpr double kFirstGrowth = 0.04;
constexpr double kMostGrowth = 0.5;
/// The least of so many waits leaves most jitter out.
constexpr int kDrainDeliveries = 3;
constexpr Duration kLimitLinger = 2s;
/// Beyond two round trips. A measurement needs five deliveries, which 64 kbit/s brings in this
/// time.
constexpr Duration kLongestUnchecked = 1s;
/// A packet goes at least this often, whatever the model says.
constexpr Duration kLongestPause = 1s;
/// This often, and for longer than an ACK waits, packets wait for the queue to empty. That costs a
/// busy line next to nothing, and the burst that fills the queue again shows if it is still slow.
constexpr Duration kEmptyingGap = 400ms;
constexpr Duration kEmptyingLength = 60ms;
/// A line that is as slow again so soon after it seemed fast has a token bucket, which lets bursts
/// through after a pause. For a while, only a line that has been busy can then prove fast.
constexpr Duration kRelapse = 3s;
constexpr Duration kShaperMemory = 60s;
/// Bounds the work for one ACK. Earlier packets count as sent back to back.
constexpr uint64_t kReplayedPackets = 128;

}  // namespace

bool SendRate::empties_queue(const Limit& limit) {
  return limit.drain || limit.used_at - limit.emptied_at > kEmptyingGap;
}

Instant SendRate::open_at() const {
  if (!limit_) return Instant{};
  return std::min(limit_->free_at - (empties_queue(*limit_) ? Duration{} : limit_->target),
                  limit_->used_at + kLongestPause);
}

FlightLog::Expected SendRate::on_sent(size_t bytes, Instant now) {
  if (!limit_) return {};
  Limit& limit = *limit_;
  const Duration early_by = open_at() - now;
  const double bytes_ahead = std::clamp<double>(to_seconds(early_by) * limit.rate, 0, UINT16_MAX);
  const FlightLog::Expected expected{static_cast<uint16_t>(bytes_ahead), limit.free_at <= now};
  if (early_by <= Duration{}) {
    const bool emptied =
        empties_queue(limit) && now - limit.emptied_at > kEmptyingGap + kEmptyingLength;
    if (emptied) limit.emptied_at = now;
    limit.used_at = now;
    if (limit.drain && !limit.drain->first) limit.drain->first = flight_.next_number();
  }
  limit.free_at = std::max(limit.free_at, now) + line_time(bytes + kNetworkHeaderBytes, limit.rate);
  return expected;
}

void SendRate::on_frame_shed(Instant now) {
  if (limit_) limit_->needed_at = now;
}

Duration SendRate::on_delivery(const Delivery& delivery, Instant now) {
  const bool kept = history_.add(delivery);
  if (limit_ && has_lapsed(*limit_, delivery, now)) limit_.reset();
  if (!limit_) return kept ? check_for_overload(delivery, now) : Duration{};

  Limit& limit = *limit_;
  const bool may_be_credit = now < shaped_until_ && !limit.was_busy;
  if (limit.headroom.is_shown_by(delivery, flight_, limit.rate) && !may_be_credit) {
    lifted_ = {now, limit.rate};
    limit_.reset();
    history_.clear();
    return delivery.delay;
  }
  if (limit.drain && delivery.number < limit.drain->cut_at) limit.checked_at = now;
  if (!limit.drain) {
    if (kept && history_.covers(limit.rate_from)) adjust(limit, now);
  } else if (limit.drain->first && delivery.number >= limit.drain->first) {
    limit.checked_at = now;
    return watch_drain(limit, *limit.drain, delivery);
  } else if (delivery.number >= limit.drain->cut_at) {
    if (!limit.drain->first) limit.free_at = std::min(limit.free_at, now);
    return {};
  }
  correct_model(limit, delivery);
  // Packets this large never make a burst. If one was too quick, the next goes early to find out.
  const Duration own = line_time(delivery.bytes, limit.rate);
  if (!limit.drain && own > limit.target && delivery.delay < own / 2) {
    limit.free_at = std::min(limit.free_at, now);
  }
  return {};
}

// Under a rate that ACKs alone use up, too few frames go to measure the line, and the rate would
// never rise again. If the line really is full, the deliveries soon set a new limit.
bool SendRate::has_lapsed(const Limit& limit, const Delivery& delivery, Instant now) {
  return now - limit.needed_at > kLimitLinger ||
         now - limit.checked_at > kLongestUnchecked + 2 * (now - delivery.sent_at);
}

Duration SendRate::check_for_overload(const Delivery& delivery, Instant now) {
  if (!history_.shows_overload()) return {};
  const DeliveryHistory::Span span = history_.span();
  // The route got longer, and perhaps lossy with it.
  if (history_.unexplained_jump(span.delivered_rate) > span.delay / 2) {
    history_.forget_jump();
    history_.clear();
    return span.delay;
  }
  if (still_sends_more(span.delivered_rate, delivery, now)) {
    correct_model(cut(span, now), delivery);
  }
  return {};
}

// One large burst also fills the queue, but it is over, and leaving frames out would not help.
bool SendRate::still_sends_more(double rate, const Delivery& delivery, Instant now) const {
  const Duration lately = (now - delivery.sent_at) / 2;
  return line_time(flight_.sent_bytes() - flight_.sent_bytes_at(now - lately), rate) > lately;
}

double SendRate::line_rate(const DeliveryHistory::Span& span) const {
  const double loss = std::clamp(span.loss, 0.0, history_.random_loss());
  return std::max(span.delivered_rate / (1 - loss), kLeastRate);
}

SendRate::Limit& SendRate::cut(const DeliveryHistory::Span& span, Instant now) {
  const double rate = line_rate(span);
  if (now - lifted_.at < kRelapse && rate < 2 * lifted_.rate) shaped_until_ = now + kShaperMemory;
  // A queue that has lost nothing may be of any depth.
  const bool full = span.loss > history_.random_loss();
  limit_ = {
      .rate = rate,
      .rate_at_cut = rate,
      .target = full ? std::clamp(span.wait / 2, kShortestTarget, kLongestTarget) : kLongestTarget,
      .used_at = now,
      .needed_at = now,
      .checked_at = now,
      .growth = kFirstGrowth,
      .drain = Drain{.wait_before = span.wait, .cut_at = flight_.next_number()},
      .headroom = Headroom(flight_.next_number())};
  return *limit_;
}

Duration SendRate::watch_drain(Limit& limit, Drain& drain, const Delivery& delivery) {
  drain.least_wait =
      std::min(drain.least_wait, delivery.delay - line_time(delivery.bytes, limit.rate));
  if (++drain.deliveries < kDrainDeliveries) return {};
  const Duration own = std::max(drain.least_wait, Duration{});
  const bool was_our_queue = own <= std::max(drain.wait_before / 2, kShortestTarget);
  limit.drain.reset();
  limit.rate_from = flight_.next_number();
  history_.clear();
  if (!was_our_queue) limit_.reset();
  return own;
}

void SendRate::adjust(Limit& limit, Instant now) {
  const DeliveryHistory::Span span = history_.span();
  const double measured = line_rate(span);
  limit.checked_at = now;
  limit.rate_from = flight_.next_number();
  const bool line_was_busy = span.wait > limit.target / 4 + history_.jitter() / 2;
  limit.was_busy |= line_was_busy;
  if (!line_was_busy) {
    // A rate that the frames do not use up says nothing about the line, and must not run away.
    if (span.sent_rate > limit.rate / 2) limit.rate *= 1 + limit.growth;
    limit.growth = std::min(2 * limit.growth, kMostGrowth);
  } else if (span.wait > limit.target + kOvershoot || measured < kSlideShare * limit.rate_at_cut) {
    cut(span, now);
  } else {
    limit.rate = measured;
    limit.growth = kFirstGrowth;
  }
}

// The ACKed packet left the queue at a known time. Those after it are played through the line
// again.
void SendRate::correct_model(Limit& limit, const Delivery& delivery) const {
  Instant free_at = delivery.sent_at + delivery.delay;
  const PacketNumber end = flight_.next_number();
  PacketNumber number = delivery.number + 1;
  if (end - number > kReplayedPackets) {
    number = end - kReplayedPackets;
    free_at += line_time(flight_[number - 1].sent_bytes - delivery.sent_bytes, limit.rate);
  }
  for (; number < end; ++number) {
    const FlightLog::Packet& packet = flight_[number];
    free_at = std::max(free_at, packet.sent_at) +
              line_time(packet.bytes + kNetworkHeaderBytes, limit.rate);
  }
  limit.free_at = free_at;
}

}  // namespace snaprelay::link
