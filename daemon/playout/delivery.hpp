#pragma once

#include <functional>
#include <limits>

#include "base/time.hpp"

namespace snaprelay::playout {

/// What the link knows of a frame.
struct Delivery {
  /// On the sender's clock.
  Duration sent_at{};
  /// Grows in the order of sending; 0 if that is not known.
  uint64_t number = 0;
  /// It was rebuilt from later packets, or had to wait for one that was.
  bool repaired = false;

  bool sent_before(const Delivery& other) const {
    return sent_at != other.sent_at ? sent_at < other.sent_at : number < other.number;
  }

  /// Stamps hold only their low bits on the wire, so a long pause that a clock did not count can
  /// put a later frame's before an earlier one's.
  bool steps_back_from(const Delivery& earlier) const {
    return number > earlier.number && sent_at < earlier.sent_at - kStampDisorder;
  }

  /// Far more than two stamps of one relay are ever out of order by.
  static constexpr Duration kStampDisorder = std::chrono::milliseconds(50);
};

/// Tells a lost snapshot from one that was never sent.
class Losses {
 public:
  static constexpr uint64_t kUnknown = std::numeric_limits<uint32_t>::max();
  /// Given two frames' numbers: how many of the packets between them have not come.
  using Count = std::function<uint64_t(uint64_t after, uint64_t before)>;

  Losses() = default;
  explicit Losses(Count count) : count_(std::move(count)) {}

  /// Without a link to ask, every number between the two is a lost frame.
  uint64_t between(uint64_t after, uint64_t before) const {
    if (before <= after) return kUnknown;
    return std::min(count_ ? count_(after, before) : before - after - 1, kUnknown);
  }

 private:
  Count count_;
};

}  // namespace snaprelay::playout
