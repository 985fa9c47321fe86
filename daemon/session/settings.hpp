#pragma once

#include "impair/settings.hpp"
#include "link/types.hpp"

namespace snaprelay::session {

struct Dejitter {
  enum class Kind : uint8_t { off, automatic, fixed };
  Kind kind = Kind::off;
  /// For `fixed`: how long after the fastest transit a datagram is released.
  Duration delay{};

  bool operator==(const Dejitter&) const = default;
};

/// The defaults do nothing to a datagram, and limit nothing but the delay queue.
struct Settings {
  link::Settings link;
  /// Applies only to a session that was given a seed: see Session::set_impairment().
  impair::Settings impairment;
  /// Decode sessions only.
  Dejitter dejitter;
  /// 0 for none.
  Duration idle_timeout{};
  /// From the client; 0 for no limit.
  size_t max_packets_per_second = 0;
  /// What may wait for impairment or dejitter.
  size_t delay_queue_bytes = 4 << 20;
};

}  // namespace snaprelay::session
