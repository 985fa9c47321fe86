#include "link/transport/delivery_history.hpp"

#include <cmath>

#include "base/assert.hpp"

namespace snaprelay::link {
namespace {

using namespace std::chrono_literals;

/// Makes a span 100 ms or more, so that timers and stamps add little to a rate.
constexpr Duration kLeastDeliveryGap = 25ms;
/// A delay counts as a queue from here on, plus a multiple of the jitter. The weaker signs of
/// overload need more of both.
constexpr Duration kLeastQueueDelay = 15ms;
constexpr int kQueueJitters = 2;
/// How many times better the line must explain the arrivals. Heavy jitter gives a good fit by
/// chance every few seconds, so a delay that is within its reach needs an exact one.
constexpr double kGoodFit = 3;
constexpr double kExactFit = 12;
constexpr int kSureQueueJitters = 7;
constexpr int kJitterSmoothing = 16;
/// Random loss is averaged over about this many deliveries, some two seconds.
constexpr double kCalmDeliveries = 64;
/// Beyond this, making up for random loss would multiply the errors of a rate.
constexpr double kMostRandomLoss = 0.5;
/// Loss beyond the random share that shows a full queue: in one span, and in all that are kept.
constexpr double kHeavyLoss = 0.35;
constexpr double kLastingLoss = 0.08;
/// Less than this is within the error of the stamps.
constexpr Duration kLeastRise = 1ms;

}  // namespace

bool DeliveryHistory::add(const Delivery& delivery) {
  kept_.resize(kKept);
  const Delivery& last = back(0);
  if (last.number) {
    // The peer's stamps may jump back, as when its frames have waited.
    if (std::chrono::abs(delivery.arrived_at - last.arrived_at) < kLeastDeliveryGap) return false;
    jitter_ += (std::max(last.delay - delivery.delay, Duration{}) - jitter_) / kJitterSmoothing;
    const Duration queued = kLeastQueueDelay + kQueueJitters * jitter_;
    if (delivery.delay < queued) {
      forget_jump();
    } else if (delivery.delay - last.delay > jump_.rise) {
      // The gap that a jump leaves in the arrivals would pass for a slow line.
      if (delivery.delay - last.delay > 2 * std::max(jump_.rise, kLeastQueueDelay)) clear();
      jump_ = {delivery.delay - last.delay, delivery.sent_at - last.sent_at,
               delivery.sent_bytes - last.sent_bytes};
    }
    if (count_ > 0 && std::max(last.delay, delivery.delay) < queued) {
      const auto fade = [](double& sum, uint64_t bytes) {
        sum += static_cast<double>(bytes) - sum / kCalmDeliveries;
      };
      fade(calm_sent_bytes_, delivery.sent_bytes - last.sent_bytes);
      fade(calm_arrived_bytes_, delivery.arrived_bytes - last.arrived_bytes);
    }
    if (delivery.arrived_at < last.arrived_at) clear();
  }
  kept_[next_] = delivery;
  next_ = (next_ + 1) % kKept;
  count_ = std::min(count_ + 1, kKept);
  return true;
}

Duration DeliveryHistory::unexplained_jump(double rate) const {
  const Duration ours = line_time(jump_.sent_bytes, rate) - jump_.send_gap;
  return jump_.rise - std::max(ours, Duration{});
}

double DeliveryHistory::random_loss() const {
  if (calm_sent_bytes_ <= 0) return 0;
  return std::clamp(1 - calm_arrived_bytes_ / calm_sent_bytes_, 0.0, kMostRandomLoss);
}

DeliveryHistory::Span DeliveryHistory::span(size_t gaps, size_t skip) const {
  SNAPRELAY_ASSERT(gaps > 0 && skip + gaps < count_);
  const Delivery& first = back(skip + gaps);
  const Delivery& last = back(skip);
  const double sent = std::max(static_cast<double>(last.sent_bytes - first.sent_bytes), 1.0);
  const double arrived =
      std::max(static_cast<double>(last.arrived_bytes - first.arrived_bytes), 1.0);
  Span result{.delivered_rate = arrived / to_seconds(last.arrived_at - first.arrived_at),
              .sent_rate = sent / to_seconds(std::max(last.sent_at - first.sent_at, kLeastRise)),
              .loss = 1 - arrived / sent,
              .delay = Duration::max(),
              .wait = Duration::max()};
  for (size_t i = skip; i < skip + gaps; ++i) {
    const Delivery& delivery = back(i);
    const Duration own = line_time(delivery.bytes, result.delivered_rate);
    result.delay = std::min(result.delay, delivery.delay);
    result.wait = std::min(result.wait, delivery.delay - own);
  }
  return result;
}

// A busy line spaces arrivals by their bytes. Any other path keeps the spacing that they left with.
DeliveryHistory::Spacing DeliveryHistory::spacing(const Span& recent) const {
  double line_error_seconds = 0;
  double spacing_error_seconds = 0;
  for (size_t i = 0; i < kSpanGaps; ++i) {
    const Delivery& later = back(i);
    const Delivery& earlier = back(i + 1);
    const double gap_seconds = to_seconds(later.arrived_at - earlier.arrived_at);
    const auto bytes = static_cast<double>(later.arrived_bytes - earlier.arrived_bytes);
    line_error_seconds += std::abs(gap_seconds - bytes / recent.delivered_rate);
    spacing_error_seconds += std::abs(gap_seconds - to_seconds(later.sent_at - earlier.sent_at));
  }
  const bool beyond_jitter = recent.delay >= kLeastQueueDelay + kSureQueueJitters * jitter_;
  const double fit = beyond_jitter ? kGoodFit : kExactFit;
  const double stamp_error_seconds = to_seconds(kSpanGaps * kLeastRise);
  if (spacing_error_seconds > fit * line_error_seconds + stamp_error_seconds) {
    return Spacing::by_line;
  }
  return line_error_seconds > kGoodFit * spacing_error_seconds + stamp_error_seconds
             ? Spacing::as_sent
             : Spacing::unclear;
}

bool DeliveryHistory::delay_keeps_rising() const {
  for (size_t i = 0; i + 1 < kLongSpans; ++i) {
    const Duration later = span(kSpanGaps, i * kSpanGaps).delay;
    if (later < span(kSpanGaps, (i + 1) * kSpanGaps).delay + kLeastRise) return false;
  }
  return true;
}

bool DeliveryHistory::queue_grows() const {
  if (kept_.empty() || !back(kSpanGaps).number) return false;
  const Duration before = std::min(back(2).delay, back(kSpanGaps).delay);
  return back(0).delay > back(1).delay + kLeastRise && back(1).delay > before + kLeastRise &&
         back(0).delay - before > kLeastQueueDelay + 2 * kQueueJitters * jitter_;
}

bool DeliveryHistory::shows_overload() const {
  const Duration queued = kLeastQueueDelay + kQueueJitters * jitter_;
  if (count_ <= kSpanGaps || back(0).delay < queued) return false;
  const Span recent = span();
  if (recent.delay < queued || recent.sent_rate <= recent.delivered_rate) return false;
  if (const Spacing seen = spacing(recent); seen != Spacing::unclear) {
    return seen == Spacing::by_line;
  }

  // A radio's spacing is too uneven for that test.
  const Duration surely_queued = 2 * kLeastQueueDelay + kSureQueueJitters * jitter_;
  if (recent.wait < surely_queued) return false;
  if (recent.loss > random_loss() + kHeavyLoss) return true;
  if (count_ < kKept) return false;
  const Span all = span(kKept - 1);
  return delay_keeps_rising() ||
         (all.wait >= surely_queued && all.loss > random_loss() + kLastingLoss);
}

}  // namespace snaprelay::link
