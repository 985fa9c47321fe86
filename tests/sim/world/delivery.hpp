#pragma once

#include <vector>

#include "impair/settings.hpp"
#include "sim/world/world.hpp"

namespace snaprelay::sim {

/// A stream that crosses a lossy path, with inputs going the other way at the same rate.
struct DeliveryTrial {
  /// The frame of a tick; the same for the same tick.
  std::function<Bytes(size_t tick)> frame;
  size_t ticks = 0;
  Duration tick = std::chrono::nanoseconds(16'666'667);
  Duration round_trip = std::chrono::milliseconds(100);
  /// Only its loss and bursts count. They apply each way.
  impair::Conditions network;
  Setup setup;
};

/// What one direction's frames and packets came to.
struct Delivery {
  /// The share of frames that came at most this many ticks after they would have without loss.
  double within(size_t ticks) const;
  double delivered() const { return within(SIZE_MAX - 1); }

  /// By frame, in ticks; SIZE_MAX for one that never came.
  std::vector<size_t> lateness;
  /// The share of ticks in which no frame came that was newer than all before it.
  double stale_ticks = 0;
  /// Per frame sent.
  double bytes = 0;
  double packets = 0;
};

/// Towards the client, and towards the server. The first second, in which the session starts, is
/// left out. Throws if a frame arrives wrong or twice.
std::array<Delivery, 2> measure_delivery(const DeliveryTrial& trial);

}  // namespace snaprelay::sim
