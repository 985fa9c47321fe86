#pragma once

#include <array>
#include <optional>

#include "base/time.hpp"

namespace snaprelay::playout {

/// The spread of recent transit times: arrival on our clock minus the stamp on the sender's. The
/// two clocks' difference is part of every figure, so only differences between them are real time.
class TransitWindow {
 public:
  /// A `repaired` frame was rebuilt from later packets, or had to wait for one that was.
  void add(Duration transit, Instant now, bool repaired = false);

  bool empty() const { return count_ == 0; }
  Duration fastest() const { return fastest_; }
  /// What nearly every frame arrives within, counting those that repair brings soon enough. One
  /// stall or a resend does not count.
  Duration slowest() const { return slowest_; }

 private:
  static constexpr size_t kCapacity = 256;

  enum class Way : uint8_t { direct, repaired, backlog };
  struct Sample {
    Duration transit;
    Instant arrived;
    Way way;
  };

  Sample& newest(size_t age) { return samples_[(next_ + kCapacity - 1 - age) % kCapacity]; }
  bool is_backlog(Duration transit, Instant now);
  bool route_changed(Duration transit, Instant now);
  void forget_past_congestion(Instant now);
  void summarise();

  std::array<Sample, kCapacity> samples_{};
  size_t next_ = 0;
  size_t count_ = 0;
  Duration fastest_{};
  Duration slowest_direct_{};
  Duration slowest_{};
  /// The middle 80% of the window, as it was before the current run of frames outside it.
  Duration usual_low_{};
  Duration usual_high_{};
  /// The length of that run: positive above, negative below.
  int run_ = 0;
  Instant run_began_;
  bool stalled_ = false;
  std::optional<Instant> stall_ended_;
};

}  // namespace snaprelay::playout
