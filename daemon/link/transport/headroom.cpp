#include "link/transport/headroom.hpp"

#include <algorithm>

namespace snaprelay::link {
namespace {

/// A limit is never this far under a line that has not changed.
constexpr double kFasterLine = 1.5;
/// The expected rise must be so many times the delays' spread, and beyond the error of the stamps.
constexpr int kRisePerSpread = 3;
constexpr Duration kLeastExpectedRise = std::chrono::milliseconds(2);
/// A limit that was a little too high can hide a smaller rise than this once, by taking a short
/// queue for an empty one. So that must be missed a second time, and soon.
constexpr Duration kSureRise = std::chrono::milliseconds(30);
constexpr Duration kConfirmation = std::chrono::milliseconds(1500);
/// No queue stays this steady, while it is twice left to empty and packets go this unevenly.
constexpr Duration kSteadyError = std::chrono::milliseconds(1);
constexpr Duration kLongSteady = std::chrono::milliseconds(1000);
constexpr Duration kSteadyExpectedRange = std::chrono::milliseconds(10);

}  // namespace

bool Headroom::is_shown_by(const Delivery& delivery, const FlightLog& flight, double rate) {
  if (delivery.number < next_) return false;
  for (next_ = std::max(next_, flight.first_number()); next_ <= delivery.number; ++next_) {
    const FlightLog::Packet& packet = flight[next_];
    if (packet.fate != FlightLog::Packet::Fate::arrived) continue;
    free_at_ = std::max(free_at_, packet.sent_at) +
               line_time(packet.bytes + kNetworkHeaderBytes, kFasterLine * rate);
  }
  std::shift_left(samples_.begin(), samples_.end(), 1);
  samples_.back() = {free_at_ - delivery.sent_at, delivery.round_trip,
                     delivery.arrived_at - delivery.sent_at.time_since_epoch(),
                     flight[delivery.number].expected.line_idle};
  if (has_long_been_steady(samples_.back(), delivery.sent_at)) return true;
  if (++count_ < kSamples) return false;
  // The way back disturbs the first, and frames that waited at the peer the second.
  const Duration seen = std::min(spread(&Sample::round_trip), spread(&Sample::one_way));
  const Duration missing_rise = expected_rise() - kRisePerSpread * seen;
  if (missing_rise <= kLeastExpectedRise) return false;
  if (missing_rise > kSureRise || delivery.sent_at < confirm_by_) return true;
  confirm_by_ = delivery.sent_at + kConfirmation;
  for (Sample& sample : samples_) sample.line_idle = false;
  return false;
}

// When ACKs alone use the limit up, no packet is expected to meet an empty queue.
bool Headroom::has_long_been_steady(const Sample& sample, Instant sent_at) {
  if (steady_.count == 0 ||
      std::chrono::abs(sample.round_trip - steady_.round_trip) > kSteadyError) {
    steady_ = {sent_at, sample.round_trip, sample.expected, sample.expected};
  }
  steady_.least_expected = std::min(steady_.least_expected, sample.expected);
  steady_.most_expected = std::max(steady_.most_expected, sample.expected);
  return ++steady_.count >= kSamples && sent_at - steady_.since > kLongSteady &&
         steady_.most_expected - steady_.least_expected > kSteadyExpectedRange;
}

Duration Headroom::spread(Duration Sample::*delay) const {
  const auto [least, most] = std::ranges::minmax(samples_, {}, delay);
  return most.*delay - least.*delay;
}

// Only a rise from an empty queue counts. A line that is kept busy has a steady delay too.
Duration Headroom::expected_rise() const {
  Duration least = Duration::max();
  Duration rise{};
  for (const Sample& sample : samples_) {
    if (sample.line_idle) least = std::min(least, sample.expected);
    if (sample.expected > least) rise = std::max(rise, sample.expected - least);
  }
  return rise;
}

}  // namespace snaprelay::link
