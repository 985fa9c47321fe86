#pragma once

#include <span>

#include "base/assert.hpp"
#include "impair/settings.hpp"

namespace snaprelay::impair {

enum class DropReason : uint8_t { loss, blackout, rate };

struct Verdict {
  std::optional<DropReason> drop;
  /// When to send the packet; never before now. Packets that are due at the same instant must
  /// leave in the order in which they were decided.
  Instant release{};
  /// When to send a second, undamaged copy.
  std::optional<Instant> duplicate;
  /// The bit to flip in the first copy.
  std::optional<uint32_t> corrupt_bit;

  void corrupt(std::span<uint8_t> packet) const {
    if (!corrupt_bit) return;
    SNAPRELAY_ASSERT(*corrupt_bit / 8 < packet.size());
    packet[*corrupt_bit / 8] ^= static_cast<uint8_t>(1U << (*corrupt_bit % 8));
  }
};

/// Decides the fate of one session's packets in one direction. Holds no packet and reads no clock.
class Decider {
 public:
  /// Sequences, spikes and blackouts count from `start`: when the session began, or when its
  /// settings last changed. Give both directions the same seed and start.
  Decider(uint64_t seed, Direction direction, Instant start);

  Verdict decide(const Settings& settings, size_t size_bytes, Instant now);

 private:
  enum class Draw : uint8_t;

  /// From 0 up to, but not including, 1.
  double uniform(Draw draw) const;
  bool lost(const Conditions& conditions);
  Duration next_jitter(const Conditions& conditions);
  std::optional<Instant> pass_bottleneck(const Conditions& conditions, size_t size_bytes,
                                         Instant now);

  uint64_t seed_;
  uint64_t packets_ = 0;
  Instant start_;
  Instant bottleneck_free_at_{};
  Instant not_before_{};
  /// The latest jitter, as a standard normal value.
  std::optional<float> jitter_score_;
  Direction direction_;
  bool in_burst_ = false;
};

}  // namespace snaprelay::impair
