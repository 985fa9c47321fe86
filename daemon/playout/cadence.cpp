#include "playout/cadence.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace snaprelay::playout {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

/// Enough to find the period within 1% under 8 ms of lateness, and under a second at 60 Hz.
constexpr size_t kMarks = 48;
constexpr size_t kFewestMarks = 16;
/// Keeps apart two snapshots that nothing else does.
constexpr Duration kLeastStep = microseconds(1);
/// Lateness of more than four steps, within these limits, is time that the server has lost.
constexpr Duration kLeastLatenessLimit = milliseconds(50);
constexpr Duration kMostLatenessLimit = milliseconds(250);
/// Lateness that all of these snapshots share is drift. Each step takes up an eighth of it, which
/// keeps the change of speed to a few percent. Nor does a step shrink by more than an eighth.
constexpr size_t kDriftMarks = 32;
constexpr int kDriftShare = 8;
/// A snapshot may be this share of a period early, or the rest of it late, and keep its step.
constexpr double kEarlyShare = 0.25;
/// A gap this long, and four times most others, is a pause. What leaves within the burst time
/// after it is the server catching up.
constexpr Duration kLeastPause = milliseconds(100);
constexpr Duration kBurstTime = milliseconds(10);
/// Two units of the link's stamps.
constexpr Duration kStampError = microseconds(250);
/// The fit is no better than this, and drift takes up the rest.
constexpr double kNominalSpeedTolerance = 0.01;
constexpr double kSlowestGameSpeed = 1.0 / 16;
constexpr double kFastestGameSpeed = 16;

Duration times(Duration duration, double factor) {
  return from_seconds(to_seconds(duration) * factor);
}

double ratio(Duration a, Duration b) { return to_seconds(a) / to_seconds(b); }

/// At 1,000 Hz one gap is rounded by an eighth, so the median alone is too coarse. Reorders them.
Duration mean_near_median(std::span<Duration> gaps) {
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  std::nth_element(gaps.begin(), middle, gaps.end());
  Duration sum{};
  int64_t count = 0;
  for (const Duration gap : gaps) {
    if (std::chrono::abs(gap - *middle) > kStampError) continue;
    sum += gap;
    ++count;
  }
  return std::max(sum / count, kLeastStep);
}

/// The least-squares slope of points given as steps from each to the next.
class Slope {
 public:
  void step(double dx, double dy) {
    x_ += dx;
    y_ += dy;
    count_ += 1;
    sum_x_ += x_;
    sum_y_ += y_;
    sum_xx_ += x_ * x_;
    sum_xy_ += x_ * y_;
  }
  double value() const {
    return (count_ * sum_xy_ - sum_x_ * sum_y_) / (count_ * sum_xx_ - sum_x_ * sum_x_);
  }

 private:
  double x_ = 0, y_ = 0, count_ = 1, sum_x_ = 0, sum_y_ = 0, sum_xx_ = 0, sum_xy_ = 0;
};

}  // namespace

Duration Cadence::place(const Delivery& delivery, double tick, const Losses& losses) {
  Mark mark{delivery, tick, delivery.sent_at};
  const auto next = std::upper_bound(
      marks_.begin(), marks_.end(), mark,
      [](const Mark& a, const Mark& b) { return a.delivery.sent_before(b.delivery); });
  if (next != marks_.begin()) {
    mark.moment = next == marks_.end() ? place_last(mark, losses)
                                       : place_between(*(next - 1), mark, *next, losses);
  } else if (next != marks_.end()) {
    mark.moment = std::min(mark.moment, next->moment - game_time(mark, *next).value_or(kLeastStep));
  }
  marks_.insert(next, mark);
  if (marks_.size() > kMarks) marks_.pop_front();
  fit(losses);
  return mark.moment;
}

Duration Cadence::place_last(const Mark& mark, const Losses& losses) const {
  const Mark& last = marks_.back();
  const Duration as_stamped = std::max(mark.delivery.sent_at, last.moment + kLeastStep);
  Duration step{};
  if (const std::optional<Duration> game = game_time(last, mark)) {
    step = times(*game, 1 / game_speed_);
  } else if (period_) {
    step = times(*period_, steps(last, mark, losses));
  }
  Duration drift = mark.delivery.sent_at - (last.moment + step);
  const bool keeps_step =
      drift > -step / 2 && drift <= std::clamp(4 * step, kLeastLatenessLimit, kMostLatenessLimit);
  if (step < kLeastStep || !keeps_step) return as_stamped;
  if (std::chrono::abs(drift) <= kStampError) return last.moment + step + drift / kDriftShare;
  if (drift < Duration{}) {
    const bool trusts_stamps = !clock_ && sending_ == Sending::even;
    return trusts_stamps ? as_stamped : last.moment + step + std::max(drift, -step / kDriftShare);
  }
  for (size_t i = marks_.size() - std::min(marks_.size(), kDriftMarks); i < marks_.size(); ++i) {
    drift = std::clamp(marks_[i].delivery.sent_at - marks_[i].moment, Duration{}, drift);
  }
  return last.moment + step + std::min(drift, step) / kDriftShare;
}

Duration Cadence::place_between(const Mark& before, const Mark& mark, const Mark& after,
                                const Losses& losses) const {
  const Duration room = after.moment - before.moment;
  double share = ratio(mark.delivery.sent_at - before.moment, std::max(room, kLeastStep));
  const std::optional<Duration> first = game_time(before, mark), second = game_time(mark, after);
  if (first && second) {
    share = ratio(*first, *first + *second);
  } else if (const double slots = period_ ? std::round(ratio(room, *period_)) : 0; slots >= 2) {
    share = std::min(steps(before, mark, losses), slots - 1) / slots;
  }
  return before.moment + times(room, share > 0 && share < 1 ? share : 0.5);
}

std::optional<Duration> Cadence::game_time(const Mark& from, const Mark& to) const {
  if (!clock_) return std::nullopt;
  return clock_->elapsed(from.tick, to.tick, to.delivery.sent_at - from.delivery.sent_at);
}

double Cadence::most_steps(const Mark& from, const Mark& to, const Losses& losses) const {
  if (sending_ == Sending::even) return INFINITY;
  const uint64_t lost = losses.between(from.delivery.number, to.delivery.number);
  if (lost == Losses::kUnknown) return INFINITY;
  // Where time cannot tell a lost snapshot from a lost piece of one, their number must.
  const uint64_t snapshots = sending_ == Sending::bunched ? lost / packets_per_snapshot_ : lost;
  return static_cast<double>(1 + snapshots);
}

double Cadence::steps(const Mark& from, const Mark& to, const Losses& losses) const {
  const double by_time =
      std::floor(ratio(to.delivery.sent_at - from.moment, period_.value()) + kEarlyShare);
  return std::clamp(by_time, 1.0, most_steps(from, to, losses));
}

size_t Cadence::steady_since() const {
  std::array<Duration, kMarks> gaps{};
  const size_t count = marks_.size() - 1;
  for (size_t i = 0; i < count; ++i) {
    gaps[i] = marks_[i + 1].delivery.sent_at - marks_[i].delivery.sent_at;
  }
  std::array<Duration, kMarks> sorted = gaps;
  std::nth_element(sorted.begin(), sorted.begin() + count * 3 / 4, sorted.begin() + count);
  const Duration pause = std::max(kLeastPause, 4 * sorted[count * 3 / 4]);
  size_t first = count;
  for (; first > 0 && gaps[first - 1] <= pause; --first) {
    const Mark &from = marks_[first - 1], &to = marks_[first];
    if (clock_ && !game_time(from, to)) break;
  }
  if (first == 0) return 0;
  const Duration burst_end = marks_[first].delivery.sent_at + kBurstTime;
  while (first < count && marks_[first + 1].delivery.sent_at < burst_end) ++first;
  return first;
}

// Gives the typical time per step.
Duration Cadence::classify(size_t first, const Losses& losses) {
  std::array<Duration, kMarks> gaps{};
  const size_t count = marks_.size() - 1 - first;
  const Delivery &oldest = marks_[first].delivery, &newest = marks_.back().delivery;
  const uint64_t packets = newest.number - std::min(oldest.number, newest.number);
  packets_per_snapshot_ = std::max<uint64_t>((packets + count / 4) / count, 1);
  std::array<Duration, kMarks> per_step{};
  for (size_t i = 0; i < count; ++i) {
    const Delivery &from = marks_[first + i].delivery, &to = marks_[first + i + 1].delivery;
    uint64_t lost = losses.between(from.number, to.number);
    if (lost == Losses::kUnknown) lost = 0;
    gaps[i] = to.sent_at - from.sent_at;
    per_step[i] = gaps[i] / static_cast<int64_t>(1 + lost / packets_per_snapshot_);
  }
  const Duration typical = mean_near_median(std::span(per_step).first(count));
  const Duration mean = (newest.sent_at - oldest.sent_at) / static_cast<int64_t>(count);
  size_t bunched = 0;
  size_t off_beat = 0;
  for (size_t i = 0; i < count; ++i) {
    bunched += gaps[i] < mean / 4;
    const Duration beat = times(typical, std::max(std::round(ratio(gaps[i], typical)), 1.0));
    off_beat += std::chrono::abs(gaps[i] - beat) > std::max(typical / 8, kStampError);
  }
  sending_ = bunched > count / 8    ? Sending::bunched
             : off_beat > count / 8 ? Sending::uneven
                                    : Sending::even;
  return typical;
}

void Cadence::fit(const Losses& losses) {
  if (marks_.size() < kFewestMarks) return;
  const size_t first = steady_since();
  if (marks_.size() - first < kFewestMarks) return;
  const Duration typical = clock_ ? Duration{} : classify(first, losses);
  Slope slope;
  for (size_t i = first; i + 1 < marks_.size(); ++i) {
    const Mark &from = marks_[i], &to = marks_[i + 1];
    const Duration gap = to.delivery.sent_at - from.delivery.sent_at;
    double along = 0;
    if (clock_) {
      along = to_seconds(game_time(from, to).value_or(Duration{}));
    } else if (const double most = most_steps(from, to, losses); sending_ == Sending::bunched) {
      along = std::isfinite(most) ? most : 1;
    } else {
      along = std::clamp(std::round(ratio(gap, typical)), 1.0, most);
    }
    slope.step(along, to_seconds(gap));
  }
  const double seconds = slope.value();
  if (!(seconds > 0)) return;
  if (!clock_) {
    period_ = std::max(from_seconds(seconds), kLeastStep);
  } else if (std::abs(seconds - 1) < kNominalSpeedTolerance) {
    game_speed_ = 1;
  } else {
    game_speed_ = std::clamp(1 / seconds, kSlowestGameSpeed, kFastestGameSpeed);
  }
}

}  // namespace snaprelay::playout
