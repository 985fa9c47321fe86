#pragma once

#include <array>

#include "base/time.hpp"

namespace snaprelay::playout {

/// The spread of recent transit times: arrival on our clock minus the stamp on the sender's. The
/// two clocks' difference is part of every figure, so only differences between them are real time.
class TransitWindow {
 public:
  void add(Duration transit, Instant now);

  bool empty() const { return count_ == 0; }
  Duration fastest() const { return fastest_; }
  /// What nearly every frame arrives within. A stall or a resend does not count.
  Duration slowest() const { return slowest_; }

 private:
  static constexpr size_t kCapacity = 256;

  struct Sample {
    Duration transit;
    Instant arrived;
  };

  const Sample& newest(size_t age) const {
    return samples_[(next_ + kCapacity - 1 - age) % kCapacity];
  }
  bool route_changed(Duration transit, Instant now);
  void summarise();

  std::array<Sample, kCapacity> samples_{};
  size_t next_ = 0;
  size_t count_ = 0;
  Duration fastest_{};
  Duration slowest_{};
  /// The middle 80% of the window, as it was before the current run of frames outside it.
  Duration usual_low_{};
  Duration usual_high_{};
  /// The length of that run: positive above, negative below.
  int run_ = 0;
};

}  // namespace snaprelay::playout
