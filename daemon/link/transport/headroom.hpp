#pragma once

#include <array>

#include "link/transport/delivery.hpp"
#include "link/transport/flight_log.hpp"

namespace snaprelay::link {

/// Notices that the line is much faster than a sending limit.
///
/// On a slow line, a large packet or the end of a burst takes longer than a packet that met an
/// empty queue. If it does not, the line is fast. This needs no knowledge of the path's least
/// delay, which a longer route outdates, and it takes one round trip however large the gain.
class Headroom {
 public:
  /// Packets before `first` may have met a full queue, whose delay is steady too.
  explicit Headroom(PacketNumber first) : next_(first) {}

  /// True if the line has proved to carry well over `rate`, in bytes per second.
  bool is_shown_by(const Delivery& delivery, const FlightLog& flight, double rate);

 private:
  struct Sample {
    /// What the packet would have spent on a line that is just fast enough to count.
    Duration expected{};
    Duration round_trip{};
    Duration one_way{};
    bool line_idle = false;
  };
  /// So many delays in a row are not steady by chance.
  static constexpr size_t kSamples = 6;

  /// The deliveries since the round trip last changed, and the range of what was expected of them.
  struct Steady {
    Instant since{};
    Duration round_trip{};
    Duration least_expected{};
    Duration most_expected{};
    size_t count = 0;
  };

  bool has_long_been_steady(const Sample& sample, Instant sent_at);
  Duration spread(Duration Sample::*delay) const;
  Duration expected_rise() const;

  /// The newest is last.
  std::array<Sample, kSamples> samples_;
  size_t count_ = 0;
  Steady steady_;
  /// The first packet that has not been played through that line, and when the line is free.
  PacketNumber next_;
  Instant free_at_{};
  Instant confirm_by_{};
};

}  // namespace snaprelay::link
