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
